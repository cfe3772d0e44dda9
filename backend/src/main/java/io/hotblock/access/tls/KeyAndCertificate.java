package io.hotblock.access.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** A private key and its certificate, which the certificates of its issuers may follow. */
record KeyAndCertificate(PrivateKey key, List<X509Certificate> chain) {
    static final String ALIAS = "hotblock";

    X509Certificate certificate() {
        return chain.get(0);
    }

    /** Its password is empty. It never leaves memory, and this type spends no time on stretching a password. */
    KeyStore keyStore() {
        try {
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry(ALIAS, key, new char[0], chain.toArray(X509Certificate[]::new));
            return store;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("This Java cannot hold the appliance's key", e);
        }
    }

    SSLContext serverContext() {
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(keyStore(), new char[0]);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), new TrustManager[0], null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java cannot serve TLS with the appliance's key", e);
        }
    }

    /** Keeps the key out of logs. */
    @Override
    public String toString() {
        return certificate().getSubjectX500Principal().getName();
    }
}
