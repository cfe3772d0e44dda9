package io.hotblock.hosts.transport;

import io.hotblock.engine.EngineLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An address and port on which hosts connect. */
final class Portal implements EpollIoHandle {
    private static final Logger log = LoggerFactory.getLogger(Portal.class);

    private static final int ACCEPTS_PER_ROUND = 16;
    private static final long COMPLAINT_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    // From Linux's in.h, in6.h and tcp.h.
    private static final int IPPROTO_TCP = 6;
    private static final int IPPROTO_IPV6 = 41;
    private static final int IPV6_V6ONLY = 26;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_KEEPCNT = 6;
    private static final int TCP_NOTSENT_LOWAT = 25;

    /** Linux otherwise keeps 4 MiB for each connection that is not read, out of memory that all sockets share. */
    private static final int UNSENT_BYTES_OF_MANY = 128 << 10;

    // An idle host that lost power is noticed after two minutes.
    private static final int KEEPALIVE_IDLE_SECONDS = 60;
    private static final int KEEPALIVE_INTERVAL_SECONDS = 10;
    private static final int KEEPALIVE_PROBES = 6;

    private final EngineLoop loop;
    private final Socket listener;
    private final ConnectionSlots slots;
    private final Consumer<HostSocket> greeter;

    /** Netty writes the peer's address here: a length, then at most 24 bytes. */
    private final byte[] acceptedAddress = new byte[26];

    private IoRegistration registration;
    private long nextComplaintNanos = System.nanoTime();

    private Portal(EngineLoop loop, Socket listener, ConnectionSlots slots, Consumer<HostSocket> greeter) {
        this.loop = loop;
        this.listener = listener;
        this.slots = slots;
        this.greeter = greeter;
    }

    /**
     * Starts listening. {@code greeter} gets each new connection, on {@code loop}.
     *
     * @param ipv6Only whether {@code ::} leaves IPv4 to other portals
     */
    static Portal open(
            InetSocketAddress address,
            boolean ipv6Only,
            EngineLoop loop,
            ConnectionSlots slots,
            Consumer<HostSocket> greeter)
            throws IOException {
        boolean ipv6 = address.getAddress() instanceof Inet6Address;
        Socket listener = LinuxSocket.newSocketStream(ipv6);
        try {
            listener.setReuseAddress(true);
            if (ipv6) {
                listener.setIntOpt(IPPROTO_IPV6, IPV6_V6ONLY, ipv6Only ? 1 : 0);
            }
            // Accepted sockets inherit these.
            listener.setTcpNoDelay(true);
            listener.setKeepAlive(true);
            listener.setIntOpt(IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
            listener.setIntOpt(IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
            listener.setIntOpt(IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
            listener.bind(address);
            listener.listen(ConnectionSlots.MAX_CONNECTIONS);
        } catch (IOException e) {
            HostSocket.closeQuietly(listener);
            throw e;
        }
        Portal portal = new Portal(loop, listener, slots, greeter);
        loop.submit(() -> portal.registration = loop.watch(portal, EpollIoOps.EPOLLIN))
                .syncUninterruptibly();
        return portal;
    }

    /** Stops listening, and waits for that. Connections stay. */
    void stop() {
        loop.submit(this::close).syncUninterruptibly();
    }

    @Override
    public FileDescriptor fd() {
        return listener;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        try {
            for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
                int fd = listener.accept(acceptedAddress);
                if (fd < 0) {
                    return;
                }
                greet(new Socket(fd));
            }
        } catch (IOException e) {
            // Out of descriptors, most likely. The connection stays pending, so trying on at once would spin.
            complain("Cannot accept connections: " + e.getMessage());
            registration.submit(EpollIoOps.EPOLLERR);
            var unused = loop.schedule(() -> registration.submit(EpollIoOps.EPOLLIN), 1, TimeUnit.SECONDS);
        }
    }

    @Override
    public void close() {
        registration.cancel();
        HostSocket.closeQuietly(listener);
    }

    private void greet(Socket socket) {
        InetSocketAddress host = socket.remoteAddress();
        if (host == null) {
            // It has gone again already.
            HostSocket.closeQuietly(socket);
        } else if (slots.tryTake(host.getAddress())) {
            if (!slots.hasFew(host.getAddress())) {
                limitUnsent(socket);
            }
            greeter.accept(new HostSocket(socket, host, () -> slots.giveBack(host.getAddress())));
        } else {
            complain("Turned %s away: the limit is %d connections, and %d from one address"
                    .formatted(host, ConnectionSlots.MAX_CONNECTIONS, ConnectionSlots.MAX_PER_ADDRESS));
            HostSocket.closeQuietly(socket);
        }
    }

    private void limitUnsent(Socket socket) {
        try {
            socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES_OF_MANY);
        } catch (IOException e) {
            complain("Cannot limit a connection's unsent data: " + e.getMessage());
        }
    }

    private void complain(String message) {
        long nowNanos = System.nanoTime();
        if (nowNanos - nextComplaintNanos >= 0) {
            nextComplaintNanos = nowNanos + COMPLAINT_INTERVAL_NANOS;
            log.warn(message);
        }
    }
}
