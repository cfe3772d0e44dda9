package io.hotblock.e2e;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;

/** A client's socket. What is written to {@link #out} waits until it is sent, whole or in part. */
final class HostSocket implements AutoCloseable {
    private final Socket socket;
    private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();

    final DataInputStream in;
    final DataOutputStream out = new DataOutputStream(unsent);

    HostSocket(URI uri) throws IOException {
        socket = new Socket(uri.getHost(), uri.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(Tools.PATIENCE_SECONDS * 1000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 64 * Tools.KIB));
    }

    int localPort() {
        return socket.getLocalPort();
    }

    void send() throws IOException {
        unsent.writeTo(socket.getOutputStream());
        unsent.reset();
    }

    void resetAfter(double sentShare) throws IOException {
        socket.getOutputStream().write(unsent.toByteArray(), 0, (int) (unsent.size() * sentShare));
        socket.setSoLinger(true, 0);
        socket.close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
