package io.hotblock.server;

import io.hotblock.problem.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.Deque;

/** TCP ports to listen on. */
public final class Ports {
    private static final int REMEMBERED = 8;
    private static final Deque<Integer> handedOut = new ArrayDeque<>();

    private Ports() {}

    /** A port that nothing listens on just now. The kernel may name one twice in a row, and this does not. */
    public static synchronized int free() {
        int port;
        do {
            port = require(InetAddress.getLoopbackAddress(), 0, "any free port");
        } while (handedOut.contains(port));
        handedOut.addLast(port);
        if (handedOut.size() > REMEMBERED) {
            handedOut.removeFirst();
        }
        return port;
    }

    static int require(InetAddress address, int port, String flags) {
        try (var socket = new ServerSocket()) {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(address, port));
            return socket.getLocalPort();
        } catch (IOException e) {
            throw CommandFailure.cannot(
                    "listen on %s port %d (%s)".formatted(address.getHostAddress(), port, flags), e);
        }
    }
}
