package io.hotblock.server;

import io.hotblock.problem.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** TCP ports to listen on. */
public final class Ports {
    private Ports() {}

    /** A port that nothing listens on just now. */
    public static int free() {
        return require(InetAddress.getLoopbackAddress(), 0, "any free port");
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
