package io.hotblock.appliance.peer;

import io.hotblock.web.credentials.Secrets;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Believes one certificate, whatever its names and dates. The JDK leaves the host's name to a manager of this type. */
final class PinnedTrust extends X509ExtendedTrustManager {
    private final @Nullable String pinned;

    /** Ends the handshake, so nothing was sent. */
    static final class OtherCertificate extends CertificateException {
        final String fingerprint;

        OtherCertificate(String fingerprint) {
            super("It is not the pinned certificate");
            this.fingerprint = fingerprint;
        }
    }

    private PinnedTrust(@Nullable String pinned) {
        this.pinned = pinned;
    }

    /** Without a fingerprint, it believes none. */
    static SSLContext context(@Nullable String fingerprint) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[0], new TrustManager[] {new PinnedTrust(fingerprint)}, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java cannot speak TLS", e);
        }
    }

    static String fingerprintOf(Certificate certificate) throws CertificateException {
        return format(Secrets.sha256().digest(certificate.getEncoded()));
    }

    static String format(byte[] fingerprint) {
        return HexFormat.ofDelimiter(":").withUpperCase().formatHex(fingerprint);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        String shown = fingerprintOf(chain[0]);
        if (!shown.equals(pinned)) {
            throw new OtherCertificate(shown);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        checkServerTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        checkServerTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        throw new CertificateException("A sender has no clients");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        checkClientTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        checkClientTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
