package io.hotblock.web.admission;

import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;

/** A caller's connection to the web server. Unless a request of its is being served, it waits for the caller. */
final class HttpConnection {
    private final SocketChannel socket;
    private final InetAddress address;
    private final Runnable whenCut;
    private volatile long unservedSinceNanos = System.nanoTime();
    private volatile boolean served;
    private volatile boolean cut;

    HttpConnection(SocketChannel socket, Runnable whenCut) {
        this.socket = socket;
        this.whenCut = whenCut;
        address = socket.socket().getInetAddress();
    }

    InetAddress address() {
        return address;
    }

    boolean isOpen() {
        return !cut && socket.isOpen();
    }

    boolean isServed() {
        return served;
    }

    long unservedSinceNanos() {
        return unservedSinceNanos;
    }

    void setServed(boolean isServed) {
        unservedSinceNanos = System.nanoTime();
        served = isServed;
    }

    /** From any thread. It wakes whoever waits on the socket, and leaves the closing to the server, which owns it. */
    void cut() {
        cut = true;
        whenCut.run();
        try {
            // Or the kernel would keep what the caller has not read.
            socket.setOption(StandardSocketOptions.SO_LINGER, 0);
            socket.shutdownInput();
            socket.shutdownOutput();
        } catch (IOException closedAlready) {
            // That is all that was wanted.
        }
    }
}
