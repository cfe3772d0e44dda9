package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.net.http.HttpClient;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Reaching an appliance in a container, through ports that are published on loopback. */
final class Containers {
    /** A connection to a published port comes from the engine's bridge. */
    private static final List<String> BRIDGES = List.of("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16");

    private Containers() {}

    static void skipWithoutEngine() {
        Tools.skipUnless(
                System.getenv("DOCKER_HOST") != null,
                "no container engine was started for this test; `make package-test` starts one, as root");
    }

    /** Over HTTPS, trusting the appliance's own certificate and no other. */
    static Api api(int port, String certificatePem, String token) throws Exception {
        var pem = new ByteArrayInputStream(certificatePem.getBytes(US_ASCII));
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        trusted.setCertificateEntry(
                "appliance", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        HttpClient http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(tls)
                .build();
        return new Api(http, "https://127.0.0.1:" + port, token.strip());
    }

    /** Returns the NBD URL. */
    static String export(Api api, String name, int nbdPort) throws Exception {
        api.call("PUT", "/virtual-disks/" + name + "/export", Map.of("protocols", List.of("nbd"), "allow", BRIDGES));
        return "nbd://127.0.0.1:" + nbdPort + "/" + name;
    }
}
