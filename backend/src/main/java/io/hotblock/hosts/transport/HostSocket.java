package io.hotblock.hosts.transport;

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
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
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
    interface User {
        /** Called in every round in which the socket can do what {@link #want} last asked for. */
        void ready(boolean readable) throws IOException;

        /** Closes the socket. May be called more than once. */
        void hangUp();
    }

    private final Socket socket;
    private final InetSocketAddress host;
    private final Runnable freeSlot;
    private IoRegistration registration;
    private EngineLoop loop;
    private User user;
    private int wantedEvents;
    private @Nullable String tlsFailure;
    private String whyEnded = "The host closed the connection without logging out.";

    /** Null while the connection is plain. */
    private @Nullable TlsLink tls;

    /** Null unless it has a batch of this socket's. */
    private @Nullable Sender sender;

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

    /** Call on {@code newLoop}. The user starts out wanting to read. */
    void join(EngineLoop newLoop, User newUser) {
        loop = newLoop;
        user = newUser;
        wantedEvents = events(true, false);
        registration = loop.watch(this, EpollIoOps.valueOf(wantedEvents));
        if (tls != null) {
            tls = tls.movedTo(loop, user);
            tls.want(true, false);
        }
    }

    /**
     * Encrypts everything from the next byte on, in both directions. The user must read, and write nothing until it has
     * read something: the TLS handshake takes place within its reads.
     */
    public void startTls(HostTls shared) {
        tls = new TlsLink(this, new TlsRecords(socket, loop.buffers()), shared, loop, user);
        tls.want(true, false);
    }

    /** Whether another thread is working for it. */
    boolean hasHelper() {
        return sender != null || (tls != null && tls.isComputing());
    }

    /** Takes the socket off its loop. Bytes that were not read are kept for the next user. */
    void leave() {
        if (sender != null) {
            sender.callOff();
            sender = null;
        }
        if (tls != null) {
            tls.end();
        }
        if (registration != null) {
            registration.cancel();
            registration = null;
        }
    }

    public void want(boolean read, boolean write) {
        if (tls == null) {
            watch(read, write);
        } else {
            tls.want(read, write);
        }
    }

    void watch(boolean read, boolean write) {
        int events = events(read, write);
        if (events != wantedEvents) {
            wantedEvents = events;
            registration.submit(EpollIoOps.valueOf(events));
        }
    }

    /** Returns the number of bytes read: 0 if none have arrived, -1 if the host will send no more. */
    int read(IoBuffer into, int atBytes, int lengthBytes) throws IOException {
        Objects.checkFromIndexSize(atBytes, lengthBytes, into.capacityBytes());
        return tls == null
                ? socket.readAddress(into.address(), atBytes, atBytes + lengthBytes)
                : tls.records().read(into, atBytes, lengthBytes);
    }

    /** Returns the number of bytes that the kernel took, which may be 0. The next write must begin with the rest. */
    long writeGathered(long iovecAddress, int count) throws IOException {
        return tls == null
                ? socket.writevAddresses(iovecAddress, count)
                : tls.records().writeGathered(iovecAddress, count);
    }

    /** Has another thread send the pieces, if the loop is busy. */
    boolean handOver(long iovecAddress, int count) {
        if (tls == null && loop.wantsHelp()) {
            Sender helper = Sender.ofThisLoop();
            sender = helper.offer(loop, socket, iovecAddress, count) ? helper : null;
        }
        return sender != null;
    }

    /** See {@link Sender#poll}. */
    long pollHandedOver() throws IOException {
        Sender helper = Objects.requireNonNull(sender);
        sender = null;
        long outcome = helper.poll();
        sender = outcome == Sender.PENDING ? helper : null;
        return outcome;
    }

    /** Whatever goes wrong with one connection ends that connection, and no other. */
    void failed(Exception cause) {
        if (cause instanceof IOException) {
            log.debug("The connection of {} broke", host, cause);
            whyEnded = "The connection broke: " + cause.getMessage();
            tlsFailure = cause instanceof SSLException ? cause.getMessage() : null;
        } else {
            log.error("Ending the connection of {} after an internal error", host, cause);
            whyEnded = "An internal error ended the connection; the log has it.";
        }
        user.hangUp();
    }

    /** As far as the socket can tell. */
    public String whyEnded() {
        return whyEnded;
    }

    /** Null unless that is what ended the connection. */
    @Nullable
    String tlsFailure() {
        return tlsFailure;
    }

    void disconnect() {
        leave();
        if (tls != null) {
            tls.records().close(loop.buffers());
        }
        closeQuietly(socket);
    }

    /** Call once, when the connection holds no more memory: until then it counts against the limits. */
    void release() {
        freeSlot.run();
    }

    @Override
    public FileDescriptor fd() {
        return socket;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        loop.noteReadySocket();
        EpollIoOps events = ((EpollIoEvent) event).ops();
        try {
            if ((events.value() & BROKEN) != 0) {
                whyEnded = "The connection was reset, or the host stopped answering.";
                user.hangUp();
            } else if (tls == null) {
                user.ready(events.contains(EpollIoOps.EPOLLIN) && (sender == null || !sender.isSending()));
            } else {
                tls.ready(events.contains(EpollIoOps.EPOLLIN));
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
