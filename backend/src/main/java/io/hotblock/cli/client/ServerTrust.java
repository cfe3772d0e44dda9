package io.hotblock.cli.client;

import io.hotblock.platform.problem.CommandFailure;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Which servers a command believes. */
final class ServerTrust {
    private static final int MAX_FILE_BYTES = 4 << 20;

    private ServerTrust() {}

    /** For plain HTTP. Left to itself, the JDK's client would spend the start reading the system's authorities. */
    static SSLContext nothing() {
        try {
            return SSLContext.getInstance("TLS");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static SSLContext authorities(Path file) {
        return context(issuedBy(read(file)));
    }

    static SSLContext systemAnd(Path fileIfReadable) {
        List<Certificate> all = new ArrayList<>(List.of(issuedBy(null).getAcceptedIssuers()));
        if (Files.isReadable(fileIfReadable)) {
            all.addAll(read(fileIfReadable));
        }
        return context(issuedBy(all));
    }

    /** The file's first certificate, whatever its names and dates: an admin's own seldom names 127.0.0.1. */
    static SSLContext exactly(Path file) {
        return context(new Pinned(read(file).get(0)));
    }

    private static List<Certificate> read(Path file) {
        String pem = UserFiles.text(file, "certificate", MAX_FILE_BYTES)
                .lines()
                .map(String::strip)
                .collect(Collectors.joining("\n"));
        String complaint = "%s holds no certificates in PEM, or other things too.".formatted(file);
        try {
            List<Certificate> found = List.copyOf(CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(StandardCharsets.UTF_8))));
            if (found.isEmpty()) {
                throw new CommandFailure(complaint);
            }
            return found;
        } catch (CertificateException e) {
            throw new CommandFailure(complaint, e);
        }
    }

    /** Null means the system's authorities. */
    private static X509TrustManager issuedBy(@Nullable List<Certificate> authorities) {
        try {
            KeyStore store = null;
            if (authorities != null) {
                store = KeyStore.getInstance("JKS");
                store.load(null, null);
                for (Certificate authority : authorities) {
                    store.setCertificateEntry(String.valueOf(store.size()), authority);
                }
            }
            var factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            return (X509TrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("This Java cannot check certificates", e);
        }
    }

    private static SSLContext context(TrustManager manager) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[0], new TrustManager[] {manager}, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java cannot speak TLS", e);
        }
    }

    /** The JDK leaves the check of the host's name to a manager of this type. */
    private static final class Pinned extends X509ExtendedTrustManager {
        private final Certificate expected;

        Pinned(Certificate expected) {
            this.expected = expected;
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            if (!chain[0].equals(expected)) {
                throw new CertificateException("it is not the one in the data folder");
            }
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkServerTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkServerTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            throw new CertificateException("A command has no clients");
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
