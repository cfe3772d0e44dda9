package io.hotblock.hosts.transport;

import io.hotblock.access.tls.ApplianceCertificate;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Arrays;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import org.springframework.stereotype.Component;

/** What the hosts' TLS connections share: their settings, and a thread for the mathematics of their handshakes. */
@Component
public class HostTls {
    private static final int IDLE_SECONDS = 10;

    private final ApplianceCertificate certificate;

    /** One thread, so that a flood of handshakes gets one core. A connection has at most one job here. */
    private final ThreadPoolExecutor worker = new ThreadPoolExecutor(
            0,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new DefaultThreadFactory("tls-handshakes", true));

    HostTls(ApplianceCertificate certificate) {
        this.certificate = certificate;
    }

    /** May block. */
    SSLEngine newEngine() {
        SSLEngine engine = certificate.serverContext().createSSLEngine();
        engine.setUseClientMode(false);
        engine.setEnabledProtocols(new String[] {"TLSv1.3", "TLSv1.2"});
        engine.setEnabledCipherSuites(Arrays.stream(engine.getEnabledCipherSuites())
                .filter(HostTls::isModern)
                .toArray(String[]::new));
        return engine;
    }

    void submit(Runnable job) {
        worker.execute(job);
    }

    /** Drops a job, unless it has begun. */
    void withdraw(Runnable job) {
        worker.remove(job);
    }

    /** Forward secrecy and authenticated encryption. The names of TLS 1.3's suites have no key exchange in them. */
    private static boolean isModern(String suite) {
        return (suite.startsWith("TLS_ECDHE_") || !suite.contains("_WITH_"))
                && (suite.contains("_GCM_") || suite.contains("_POLY1305_"));
    }
}
