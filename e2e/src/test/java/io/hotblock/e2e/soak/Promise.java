package io.hotblock.e2e.soak;

import static io.hotblock.e2e.soak.Stamps.SECTOR_BYTES;

import io.hotblock.e2e.Api;
import io.hotblock.e2e.soak.Request.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.Optional;

/**
 * What each sector of a virtual disk may hold, for all of its hosts together.
 *
 * <p>Changes are numbered as they start, and requests in flight never overlap, so a sector's versions only rise. It must
 * hold one from {@code oldest} to {@code newest}. Those are equal, unless a change got no reply or the service was
 * killed. A kill lowers {@code oldest} to {@code durable}, and the first read after a start then decides for good.
 */
final class Promise {
    private static final int NEVER = -1;

    private final Stamps stamps;
    private final int[] durable;
    private final int[] oldest;
    private final int[] newest;
    /** The version of the latest change that made the sector zeros. */
    private final int[] zeroed;

    private final BitSet inFlight = new BitSet();
    private final BitSet undecided = new BitSet();
    private final Deque<Unflushed> unflushed = new ArrayDeque<>();
    private int clock;

    /** A request in flight. For a change, {@code startedAt} is its version. */
    record Ticket(Request request, int startedAt, ByteBuffer data) {}

    private record Unflushed(Request request, int version, int answeredAt) {}

    /** What a snapshot may hold: for each sector, a version from the time during which it was taken. */
    final class Moment {
        private final int[] from;
        private final int[] to = newest.clone();
        private final int[] lastZeroed = zeroed.clone();

        private Moment(int[] from) {
            this.from = from;
        }

        void check(String snapshot, ByteBuffer data) {
            for (int sector = 0; sector < from.length; sector++) {
                int found = stamps.versionAt(data, sector * SECTOR_BYTES, sector);
                int version = found == Stamps.ZEROS ? lastZeroed[sector] : found;
                if (version < from[sector] || version > to[sector]) {
                    throw new AssertionError(
                            "Wrong data: sector %d of %s holds %s, but must hold a version from %d to %d"
                                    .formatted(
                                            sector,
                                            snapshot,
                                            describe(found, data.getLong(sector * SECTOR_BYTES)),
                                            from[sector],
                                            to[sector]));
                }
            }
        }
    }

    /** The virtual disk holds zeros. */
    Promise(int disk, int sectors) {
        stamps = new Stamps(disk);
        durable = new int[sectors];
        oldest = new int[sectors];
        newest = new int[sectors];
        zeroed = new int[sectors];
    }

    /** Empty if the request overlaps one in flight. */
    synchronized Optional<Ticket> start(Request request) {
        int first = request.firstSector();
        int end = request.endSector();
        if (!inFlight.get(first, end).isEmpty()) {
            return Optional.empty();
        }
        inFlight.set(first, end);
        int now = ++clock;
        byte[] data = switch (request.kind()) {
            case READ -> new byte[request.lengthBytes()];
            case WRITE, FUA_WRITE -> stamps.make(first, request.sectors(), now);
            case ZEROING, DISCARD, FLUSH -> new byte[0];
        };
        if (request.kind() != Kind.READ) {
            Arrays.fill(newest, first, end, now);
            undecided.clear(first, end);
        }
        if (request.kind() == Kind.ZEROING || request.kind() == Kind.DISCARD) {
            Arrays.fill(zeroed, first, end, now);
        }
        return Optional.of(new Ticket(request, now, ByteBuffer.wrap(data)));
    }

    /** {@code durableWrites} is the export's setting for the protocol that brought the reply. */
    synchronized void answered(Ticket ticket, boolean durableWrites) {
        Request request = ticket.request();
        switch (request.kind()) {
            case READ -> check(request, ticket.data());
            case FLUSH -> flushed(ticket.startedAt());
            case WRITE, FUA_WRITE, ZEROING, DISCARD -> {
                Arrays.fill(oldest, request.firstSector(), request.endSector(), ticket.startedAt());
                if (request.kind() == Kind.FUA_WRITE || (durableWrites && request.kind() == Kind.WRITE)) {
                    makeDurable(request, ticket.startedAt());
                } else {
                    unflushed.add(new Unflushed(request, ticket.startedAt(), ++clock));
                }
            }
        }
        release(ticket);
    }

    /** For a request without a reply, call it only once the appliance can no longer begin that request. */
    synchronized void release(Ticket ticket) {
        inFlight.clear(ticket.request().firstSector(), ticket.request().endSector());
    }

    /** Hosts go on while the snapshot is taken. */
    Moment momentOf(Api.Step taking) throws Exception {
        int[] answered;
        synchronized (this) {
            answered = oldest.clone();
        }
        taking.run();
        synchronized (this) {
            return new Moment(answered);
        }
    }

    /** A clean stop keeps all that was answered. */
    synchronized void restarted(boolean killed) {
        if (killed) {
            System.arraycopy(durable, 0, oldest, 0, oldest.length);
        }
        unflushed.clear();
        undecided.set(0, oldest.length);
    }

    private void flushed(int startedAt) {
        while (!unflushed.isEmpty() && unflushed.peek().answeredAt() < startedAt) {
            Unflushed change = unflushed.remove();
            makeDurable(change.request(), change.version());
        }
    }

    private void makeDurable(Request request, int version) {
        for (int sector = request.firstSector(); sector < request.endSector(); sector++) {
            durable[sector] = Math.max(durable[sector], version);
        }
    }

    private void check(Request read, ByteBuffer data) {
        for (int sector = read.firstSector(); sector < read.endSector(); sector++) {
            int at = (sector - read.firstSector()) * SECTOR_BYTES;
            int found = stamps.versionAt(data, at, sector);
            int version = found == Stamps.ZEROS ? zeroed[sector] : found;
            if (version < oldest[sector] || version > newest[sector]) {
                throw new AssertionError(complaint(read, sector, found, data.getLong(at)));
            }
            if (undecided.get(sector)) {
                undecided.clear(sector);
                durable[sector] = version;
                oldest[sector] = version;
                newest[sector] = version;
                zeroed[sector] = found == Stamps.ZEROS ? version : NEVER;
            }
        }
    }

    private static String describe(int found, long firstWord) {
        return switch (found) {
            case Stamps.ZEROS -> "zeros";
            case Stamps.GARBAGE -> "foreign or torn data that begins as " + Stamps.describe(firstWord);
            default -> "version " + found;
        };
    }

    private String complaint(Request read, int sector, int found, long firstWord) {
        String content = describe(found, firstWord);
        return "Wrong data: sector %d holds %s, but must hold a version from %d to %d (durable: %d; last zeroing: %d), in %s"
                .formatted(sector, content, oldest[sector], newest[sector], durable[sector], zeroed[sector], read);
    }
}
