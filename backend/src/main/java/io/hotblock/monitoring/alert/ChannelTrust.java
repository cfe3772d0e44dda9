package io.hotblock.monitoring.alert;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Whom a channel believes over TLS. */
final class ChannelTrust {
    private ChannelTrust() {}

    /** @param pem null for Java's own authorities */
    static SSLContext context(@Nullable String pem) throws GeneralSecurityException {
        if (pem == null) {
            return SSLContext.getDefault();
        } else if (pem.contains("PRIVATE KEY")) {
            // Every role can read this setting.
            throw new CertificateException("It holds a key");
        }
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        try {
            store.load(null, null);
        } catch (IOException e) {
            throw new GeneralSecurityException(e);
        }
        var text = new ByteArrayInputStream(pem.replace("\uFEFF", "").getBytes(StandardCharsets.UTF_8));
        for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(text)) {
            store.setCertificateEntry(String.valueOf(store.size()), certificate);
        }
        if (store.size() == 0) {
            throw new CertificateException("It holds no certificate");
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
