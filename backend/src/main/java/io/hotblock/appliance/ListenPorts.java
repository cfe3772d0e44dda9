package io.hotblock.appliance;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Deque;

/** TCP ports to listen on. */
public final class ListenPorts {
    private static final int MOST_HELD = 32;
    private static final Deque<Socket> held = new ArrayDeque<>();

    private ListenPorts() {}

    /**
     * A port that nothing listens on. A socket stays bound to it without listening, so the kernel gives it to nobody
     * else, while a server that asks for it with SO_REUSEADDR still gets it.
     */
    public static synchronized int free() {
        try {
            var socket = new Socket();
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            held.addLast(socket);
            if (held.size() > MOST_HELD) {
                held.removeFirst().close();
            }
            return socket.getLocalPort();
        } catch (IOException e) {
            throw CommandFailure.cannot("find a free port", e);
        }
    }

    static void require(InetAddress address, int port, String flags) {
        try (var socket = new ServerSocket()) {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(address, port));
        } catch (IOException e) {
            throw CommandFailure.cannot(
                    "listen on %s port %d (%s)".formatted(address.getHostAddress(), port, flags), e);
        }
    }
}
