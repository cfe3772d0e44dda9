package io.hotblock.export.transport;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.IoBuffer;
import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A host's TCP connection, read and written at off-heap addresses. It stands in for a Netty channel, whose pipeline
 * would cost several objects a request and could not read into an aligned buffer. Every byte of a host passes through
 * here. One loop uses it at a time.
 */
public final class HostSocket implements EpollIoHandle {
    private static final Logger log = LoggerFactory.getLogger(HostSocket.class);

    private static final int EPOLLHUP = 0x10;
    private static final int BROKEN = EpollIoOps.EPOLLERR.value() | EPOLLHUP;

    /** A protocol, in one of its phases. */
    public interface User {
        /** Called in every round in which the socket can do what {@link #want} last asked for. */
        void ready(boolean readable) throws IOException;

        /** Closes the socket. May be called more than once. */
        void hangUp();
    }

    private final Socket socket;
    private final InetSocketAddress host;
    private final Runnable freeSlot;
    private IoRegistration registration;
    private User user;
    private int wantedEvents;

    HostSocket(Socket socket, InetSocketAddress host, Runnable freeSlot) {
        this.socket = socket;
        this.host = host;
        this.freeSlot = freeSlot;
    }

    public InetSocketAddress host() {
        return host;
    }

    /** The appliance's end of the connection. */
    public InetSocketAddress portal() {
        return socket.localAddress();
    }

    /** Call on {@code loop}. The user starts out wanting to read. */
    public void join(EngineLoop loop, User newUser) {
        user = newUser;
        wantedEvents = events(true, false);
        registration = loop.watch(this, EpollIoOps.valueOf(wantedEvents));
    }

    /** Takes the socket off its loop. Bytes that were not read stay in the kernel for the next user. */
    public void leave() {
        if (registration != null) {
            registration.cancel();
            registration = null;
        }
    }

    public void want(boolean read, boolean write) {
        int events = events(read, write);
        if (events != wantedEvents) {
            wantedEvents = events;
            registration.submit(EpollIoOps.valueOf(events));
        }
    }

    /** Returns the number of bytes read: 0 if none have arrived, -1 if the host will send no more. */
    public int read(IoBuffer into, int atBytes, int lengthBytes) throws IOException {
        Objects.checkFromIndexSize(atBytes, lengthBytes, into.capacityBytes());
        return socket.readAddress(into.address(), atBytes, atBytes + lengthBytes);
    }

    /** Returns the number of bytes that the kernel took, which may be 0. */
    public int write(IoBuffer from, int lengthBytes) throws IOException {
        Objects.checkFromIndexSize(0, lengthBytes, from.capacityBytes());
        return socket.writeAddress(from.address(), 0, lengthBytes);
    }

    long writeGathered(long iovecAddress, int count) throws IOException {
        return socket.writevAddresses(iovecAddress, count);
    }

    /** Whatever goes wrong with one connection ends that connection, and no other. */
    public void failed(Exception cause) {
        if (cause instanceof IOException) {
            log.debug("The connection of {} broke", host, cause);
        } else {
            log.error("Ending the connection of {} after an internal error", host, cause);
        }
        user.hangUp();
    }

    public void disconnect() {
        leave();
        closeQuietly(socket);
    }

    /** Call once, when the connection holds no more memory: until then it counts against the limits. */
    public void release() {
        freeSlot.run();
    }

    @Override
    public FileDescriptor fd() {
        return socket;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        EpollIoOps events = ((EpollIoEvent) event).ops();
        try {
            if ((events.value() & BROKEN) != 0) {
                user.hangUp();
            } else {
                user.ready(events.contains(EpollIoOps.EPOLLIN));
            }
        } catch (IOException | RuntimeException e) {
            failed(e);
        }
    }

    /** Netty calls this when the loop stops. */
    @Override
    public void close() {
        user.hangUp();
    }

    static void closeQuietly(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            log.debug("A socket did not close cleanly", e);
        }
    }

    private static int events(boolean read, boolean write) {
        // Never empty, or Netty would take the socket out of epoll, and a reset would go unnoticed.
        return EpollIoOps.EPOLLERR.value()
                | (read ? EpollIoOps.EPOLLIN.value() : 0)
                | (write ? EpollIoOps.EPOLLOUT.value() : 0);
    }
}
