package io.hotblock.web.admission;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.channels.SocketChannel;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketEvent;
import org.apache.tomcat.util.net.SocketProcessorBase;
import org.apache.tomcat.util.net.SocketWrapperBase;

/**
 * The web server's connections. At the limit, a new one takes the place of one that is not being served: it is idle,
 * or has not finished its handshake, its headers or its body. Fewer than the limit can be served, and each can have a
 * thread, so no caller can keep another out by being slow.
 */
final class HttpConnections extends NioEndpoint {
    static final int MAX = 640;

    /** Time for a new connection's request to arrive. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private static final ThreadLocal<SocketWrapperBase<NioChannel>> OF_THREAD = new ThreadLocal<>();

    private final Map<SocketChannel, HttpConnection> bySocket = new ConcurrentHashMap<>();
    private final LongAdder cutCount = new LongAdder();
    private final CpuThrottle throttle = new CpuThrottle();

    /** Waits until this thread may compute. Call it again after a long wait. */
    void takeTurn() {
        throttle.enter(current().<Object>map(HttpConnection::address).orElse("closed"));
    }

    /** That of the request that this thread handles, unless it has been cut. */
    Optional<HttpConnection> current() {
        return Optional.ofNullable(OF_THREAD.get().getSocket().getIOChannel())
                .map(bySocket::get)
                .filter(HttpConnection::isOpen);
    }

    /** Whether this thread's caller has closed its side. What it has sent meanwhile stays to be read. */
    boolean hasCallerLeft() {
        try {
            OF_THREAD.get().isReadyForRead();
            return false;
        } catch (IOException closed) {
            return true;
        }
    }

    long openCount() {
        return bySocket.values().stream().filter(HttpConnection::isOpen).count();
    }

    long cutCount() {
        return cutCount.sum();
    }

    /** Runs on the one thread that accepts. */
    @Override
    protected boolean setSocketOptions(SocketChannel socket) {
        while (isFull() && isRunning()) {
            makeRoom();
        }
        bySocket.put(socket, new HttpConnection(socket, cutCount::increment));
        return super.setSocketOptions(socket);
    }

    /** All work on a connection passes here, also its TLS handshake. */
    @Override
    protected SocketProcessorBase<NioChannel> createSocketProcessor(
            SocketWrapperBase<NioChannel> socket, SocketEvent firstEvent) {
        return new SocketProcessor(socket, firstEvent) {
            @Override
            protected void doRun() {
                OF_THREAD.set(socketWrapper);
                takeTurn();
                try {
                    super.doRun();
                } finally {
                    throttle.leave();
                    OF_THREAD.remove();
                }
            }
        };
    }

    private boolean isFull() {
        if (bySocket.size() >= MAX) {
            bySocket.values().removeIf(connection -> !connection.isOpen());
        }
        return bySocket.size() >= MAX;
    }

    /** The address with the most connections loses the one that has waited longest. */
    private void makeRoom() {
        Map<InetAddress, Long> counts = bySocket.values().stream()
                .collect(Collectors.groupingBy(HttpConnection::address, Collectors.counting()));
        long nowNanos = System.nanoTime();
        bySocket.values().stream()
                .filter(connection -> !connection.isServed())
                .max(Comparator.<HttpConnection>comparingLong(connection -> counts.get(connection.address()))
                        .thenComparingLong(connection -> nowNanos - connection.unservedSinceNanos()))
                .filter(connection -> nowNanos - connection.unservedSinceNanos() > GRACE_NANOS)
                .ifPresentOrElse(HttpConnection::cut, () -> LockSupport.parkNanos(GRACE_NANOS / 10));
    }
}
