package io.hotblock.e2e;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** The network between two appliances: a proxy on loopback that can be cut, and that serves TLS as a remote one does. */
final class Link implements AutoCloseable {
    private static final String PASSWORD = "for-this-test";

    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final int targetPort;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicLong forwardedBytes = new AtomicLong();
    private volatile SSLContext identity;
    private volatile long cutAtBytes = Long.MAX_VALUE;

    Link(int targetPort) throws IOException {
        this.targetPort = targetPort;
        inBackground(() -> {
            while (!listener.isClosed()) {
                Socket caller = listener.accept();
                inBackground(() -> serve(caller));
            }
        });
    }

    String url() {
        return "https://127.0.0.1:" + listener.getLocalPort();
    }

    /** Toward the target, after decryption. */
    long forwardedBytes() {
        return forwardedBytes.get();
    }

    /** Shows a new certificate from now on, and returns its PEM. */
    String renewCertificate(Path folder) throws Exception {
        Path file = folder.resolve(UUID.randomUUID() + ".p12");
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        Tools.run(
                keytool,
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=peer",
                "-alias",
                "peer",
                "-keystore",
                file,
                "-storepass",
                PASSWORD);
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        var keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        identity = context;
        hangUp();
        return "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
                .formatted(Base64.getMimeEncoder()
                        .encodeToString(store.getCertificate("peer").getEncoded()));
    }

    /** Lets so many more bytes through, and then none until {@link #mend}. */
    void cutAfter(long bytes) {
        cutAtBytes = forwardedBytes.get() + bytes;
    }

    void mend() {
        cutAtBytes = Long.MAX_VALUE;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        hangUp();
    }

    private void hangUp() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void serve(Socket caller) throws IOException {
        sockets.add(caller);
        try (caller;
                var target = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
            caller.setTcpNoDelay(true);
            target.setTcpNoDelay(true);
            Socket plain = identity.getSocketFactory().createSocket(caller, null, true);
            InputStream requests = plain.getInputStream();
            inBackground(() -> {
                try (caller) {
                    target.getInputStream().transferTo(plain.getOutputStream());
                }
            });
            byte[] buffer = new byte[16 * Tools.KIB];
            for (int count = requests.read(buffer);
                    count > 0 && forwardedBytes.get() < cutAtBytes;
                    count = requests.read(buffer)) {
                target.getOutputStream().write(buffer, 0, count);
                forwardedBytes.addAndGet(count);
            }
        } finally {
            sockets.remove(caller);
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(Work work) {
        var thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                // That is how each of these ends.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
