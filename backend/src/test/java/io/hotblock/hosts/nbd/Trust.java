package io.hotblock.hosts.nbd;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.hotblock.TestAppliance;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A host's trust in the certificate that the API shows. */
public final class Trust {
    private Trust() {}

    static String pemOf(TestAppliance appliance) {
        return appliance.get("/tls-certificate").ok().get("pem").asString();
    }

    public static SSLContext in(TestAppliance appliance) throws GeneralSecurityException, IOException {
        KeyStore anchors = KeyStore.getInstance("JKS");
        anchors.load(null, null);
        var pem = new ByteArrayInputStream(pemOf(appliance).getBytes(US_ASCII));
        anchors.setCertificateEntry(
                "appliance", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(anchors);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
