package io.hotblock.monitoring.alert;

import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A company's own certificate authority. All of them have one name, and differ only in their keys. */
final class Authority {
    private static final X500Name NAME = new X500Name("CN=Example CA");
    private static final Duration TERM = Duration.ofDays(10);

    private final KeyPair keys = KeyPairGenerator.getInstance("EC").generateKeyPair();
    private final X509Certificate certificate;

    Authority() throws Exception {
        certificate = sign(draft(NAME, keys.getPublic(), Instant.now())
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(true)));
    }

    String pem() throws Exception {
        return "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
                .formatted(Base64.getMimeEncoder().encodeToString(certificate.getEncoded()));
    }

    /** For a server at this address, with a certificate that is valid for some days around that time. */
    SSLContext server(String address, Instant around) throws Exception {
        KeyPair own = KeyPairGenerator.getInstance("EC").generateKeyPair();
        var names = new GeneralNames(new GeneralName(GeneralName.iPAddress, address));
        X509Certificate issued = sign(draft(new X500Name("CN=server"), own.getPublic(), around)
                .addExtension(Extension.subjectAlternativeName, false, names));
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("server", own.getPrivate(), new char[0], new X509Certificate[] {issued});
        var managers = KeyManagerFactory.getInstance("SunX509");
        managers.init(store, new char[0]);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), null, null);
        return context;
    }

    private static X509v3CertificateBuilder draft(X500Name subject, PublicKey key, Instant around) {
        return new JcaX509v3CertificateBuilder(
                NAME,
                BigInteger.valueOf(Integer.toUnsignedLong(key.hashCode()) + 1),
                Date.from(around.minus(TERM)),
                Date.from(around.plus(TERM)),
                subject,
                key);
    }

    private X509Certificate sign(X509v3CertificateBuilder draft) throws Exception {
        var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate());
        return new JcaX509CertificateConverter().getCertificate(draft.build(signer));
    }
}
