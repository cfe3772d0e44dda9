package io.hotblock.e2e;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Ports that stay a test's own across restarts: each is bound without listening, which lets only a server share it. */
public final class Ports {
    private static final List<Socket> held = new ArrayList<>();

    private Ports() {}

    public static synchronized int reserve() throws IOException {
        var socket = new Socket();
        socket.setReuseAddress(true);
        socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        held.add(socket);
        return socket.getLocalPort();
    }
}
