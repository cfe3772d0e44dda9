package io.hotblock.access.tls;

import io.hotblock.platform.settings.ServeSettings;
import java.nio.charset.StandardCharsets;
import org.apache.tomcat.util.net.TLSClientHelloExtractor;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/** Beyond loopback, serves the console and the REST API with the appliance's certificate. */
@Component
class Https implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    private static final String BUNDLE = "appliance";
    private static final String[] PROTOCOLS = {"TLSv1.3", "TLSv1.2"};

    /** Forward secrecy and authenticated encryption. */
    private static final String[] CIPHERS = {
        "TLS_AES_128_GCM_SHA256",
        "TLS_AES_256_GCM_SHA384",
        "TLS_CHACHA20_POLY1305_SHA256",
        "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
        "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
        "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
        "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"
    };

    private static final String TO_PLAIN_HTTP = """
            HTTP/1.1 400 Bad Request\r
            Content-Type: text/plain\r
            Connection: close\r
            \r
            Hotblock serves HTTPS on this port. Use the same address with https:// in front.
            """;

    private final ServeSettings settings;
    private final ApplianceCertificate certificate;

    Https(ServeSettings settings, ApplianceCertificate certificate) {
        this.settings = settings;
        this.certificate = certificate;
    }

    @Override
    public void customize(TomcatServletWebServerFactory factory) {
        if (settings.https()) {
            var bundle = SslBundle.of(
                    SslStoreBundle.of(certificate.keyAndCertificate().keyStore(), "", null),
                    SslBundleKey.of("", KeyAndCertificate.ALIAS),
                    SslOptions.of(CIPHERS, PROTOCOLS));
            factory.setSslBundles(new DefaultSslBundleRegistry(BUNDLE, bundle));
            factory.setSsl(Ssl.forBundle(BUNDLE));
            // Tomcat answers plain HTTP before it has read any of it, with this, and has no other way to change it.
            TLSClientHelloExtractor.USE_TLS_RESPONSE = TO_PLAIN_HTTP.getBytes(StandardCharsets.US_ASCII);
        }
    }
}
