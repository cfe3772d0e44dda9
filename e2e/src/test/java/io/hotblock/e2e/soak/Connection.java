package io.hotblock.e2e.soak;

import io.hotblock.e2e.BlockClient;
import io.hotblock.e2e.Tools;
import io.hotblock.e2e.soak.Promise.Ticket;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A connection whose every reply is checked against the promise and the limit on time. One thread uses it at a time. */
final class Connection implements AutoCloseable {
    /** Long enough that a busy machine does not pass for a hang. The summary gives the longest request. */
    static final Duration REQUEST_LIMIT = Duration.ofSeconds(Tools.PATIENCE_SECONDS);

    private final Protocol protocol;
    private final Promise promise;
    private final boolean durableWrites;
    private final Tally tally;
    private final BlockClient client;
    private final Map<Long, Started> byTag = new ConcurrentHashMap<>();

    private record Started(Ticket ticket, long atNanos) {
        Duration checkedAge() {
            Duration age = Duration.ofNanos(System.nanoTime() - atNanos);
            if (age.compareTo(REQUEST_LIMIT) > 0) {
                throw new AssertionError(
                        "A hang: %s had no reply for %d s".formatted(ticket.request(), age.toSeconds()));
            }
            return age;
        }
    }

    Connection(VirtualDisk disk, Protocol protocol, Tally tally) throws IOException {
        this.protocol = protocol;
        this.tally = tally;
        promise = disk.promise();
        durableWrites = protocol.writesDurably(disk.export());
        client = protocol.connect(disk.export());
    }

    /** False if the request overlaps one in flight, and so is left out. */
    boolean start(Request request) throws IOException {
        Optional<Ticket> ticket = promise.start(request);
        if (ticket.isPresent()) {
            byTag.put(
                    startOnClient(request, ticket.get().data().array()), new Started(ticket.get(), System.nanoTime()));
        }
        return ticket.isPresent();
    }

    /** Takes replies until at most that many requests are in flight. */
    void drainTo(int depth) throws IOException {
        while (byTag.size() > depth) {
            Started started = byTag.remove(client.nextReply());
            promise.answered(started.ticket(), durableWrites);
            tally.answered(protocol, started.ticket().request(), started.checkedAge());
        }
    }

    void vanish(double sentShare) throws IOException {
        client.vanish(sentShare);
    }

    int localPort() {
        return client.localPort();
    }

    /** Any thread may call this. */
    void checkForHang() {
        byTag.values().forEach(Started::checkedAge);
    }

    /** Frees the sectors of unanswered requests for others, so the appliance must have let go of the connection. */
    @Override
    public void close() throws IOException {
        client.close();
        byTag.values().forEach(started -> promise.release(started.ticket()));
        tally.cutOff(protocol, byTag.size());
        byTag.clear();
    }

    private long startOnClient(Request request, byte[] data) throws IOException {
        return switch (request.kind()) {
            case READ -> client.startRead(request.offsetBytes(), data);
            case WRITE -> client.startWrite(request.offsetBytes(), data, false);
            case FUA_WRITE -> client.startWrite(request.offsetBytes(), data, true);
            case ZEROING -> client.startZeroing(request.offsetBytes(), request.lengthBytes());
            case DISCARD -> client.startDiscard(request.offsetBytes(), request.lengthBytes());
            case FLUSH -> client.startFlush();
        };
    }
}
