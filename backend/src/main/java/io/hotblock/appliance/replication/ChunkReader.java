package io.hotblock.appliance.replication;

import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.engine.BlockingIo;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Reply.Changes;
import io.hotblock.engine.VirtualDiskHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cuts the difference between a snapshot and its base into chunks, in order. Holes are not read. */
final class ChunkReader {
    private static final int PAGE_BYTES = 4096;
    private static final int RANGES_PER_CALL = 1024;
    private static final int IO_DEPTH = 8;
    /** A shorter range is read sooner than asked about. */
    private static final long MAPPED_FROM_BYTES = 256 << 10;

    private static final byte[] ZERO_PAGE = new byte[PAGE_BYTES];

    private final Lister changes;
    private final @Nullable Lister data;
    private final BlockingIo io;
    private final long sizeBytes;
    private final Deque<Extent> ranges = new ArrayDeque<>();
    private @Nullable Long unlistedBytes;
    private long positionBytes;

    interface Lister {
        Changes list(long fromBytes, int limit);
    }

    /** @param read null for a hole */
    private record Planned(long offsetBytes, long lengthBytes, BlockingIo.@Nullable Read read) {}

    /** @param data where the snapshot has no hole; null without a base, when no zeros need travel */
    ChunkReader(Lister changes, @Nullable Lister data, VirtualDiskHandle snapshot, long fromBytes) {
        this.changes = changes;
        this.data = data;
        io = new BlockingIo(snapshot, IO_DEPTH);
        sizeBytes = snapshot.sizeBytes();
        unlistedBytes = fromBytes;
        positionBytes = fromBytes;
    }

    boolean hasNext() {
        return positionBytes < sizeBytes;
    }

    /** @param mostDataBytes a multiple of 4 KiB */
    Chunk next(int mostDataBytes) {
        long fromBytes = positionBytes;
        List<Planned> plan = new ArrayList<>();
        long dataLeftBytes = mostDataBytes;
        long zerosLeftBytes = Chunk.MAX_ZERO_BYTES - Chunk.MAX_DATA_BYTES;
        // The reads may fall apart into a piece for each page.
        int mostPlanned = Chunk.MAX_PIECES - Chunk.MAX_DATA_BYTES / PAGE_BYTES;
        while (dataLeftBytes > 0 && zerosLeftBytes > 0 && plan.size() < mostPlanned && findChange()) {
            long restBytes = endOf(ranges.getFirst()) - positionBytes;
            long lengthBytes = Math.min(holeBytes(restBytes), zerosLeftBytes);
            BlockingIo.Read read = null;
            if (lengthBytes > 0) {
                zerosLeftBytes -= lengthBytes;
            } else {
                lengthBytes = Math.min(restBytes, dataLeftBytes);
                dataLeftBytes -= lengthBytes;
                read = io.read(positionBytes, (int) lengthBytes);
            }
            plan.add(new Planned(positionBytes, lengthBytes, read));
            positionBytes += lengthBytes;
        }
        List<Chunk.Piece> pieces = new ArrayList<>();
        plan.forEach(planned -> addPieces(planned, pieces));
        pieces.removeIf(piece -> data == null && piece.data() == null);
        return new Chunk(fromBytes, positionBytes, pieces);
    }

    /** Moves on to the next byte that has changed, or else to the end. */
    private boolean findChange() {
        while (ranges.isEmpty() ? unlistedBytes != null : endOf(ranges.getFirst()) <= positionBytes) {
            if (ranges.pollFirst() == null) {
                Changes listed = changes.list(unlistedBytes, RANGES_PER_CALL);
                ranges.addAll(listed.ranges());
                unlistedBytes = listed.nextBytes();
            }
        }
        positionBytes = ranges.isEmpty()
                ? sizeBytes
                : Math.min(sizeBytes, Math.max(positionBytes, ranges.getFirst().offsetBytes()));
        return hasNext();
    }

    private long endOf(Extent range) {
        return Math.min(sizeBytes, range.offsetBytes() + range.lengthBytes());
    }

    /** How many of the next bytes are known to be a hole. */
    private long holeBytes(long mostBytes) {
        if (data == null || mostBytes < MAPPED_FROM_BYTES) {
            return 0;
        }
        Changes next = data.list(positionBytes, 1);
        long dataAtBytes = next.ranges().isEmpty()
                ? Objects.requireNonNullElse(next.nextBytes(), sizeBytes)
                : next.ranges().get(0).offsetBytes();
        return Math.max(0, Math.min(mostBytes, dataAtBytes - positionBytes));
    }

    private static void addPieces(Planned planned, List<Chunk.Piece> pieces) {
        if (planned.read() == null) {
            pieces.add(new Chunk.Piece(planned.offsetBytes(), planned.lengthBytes(), null));
            return;
        }
        byte[] bytes = planned.read().await();
        int start = 0;
        while (start < bytes.length) {
            boolean zeros = isZeroPage(bytes, start);
            int end = start;
            do {
                end = Math.min(bytes.length, end + PAGE_BYTES);
            } while (end < bytes.length && isZeroPage(bytes, end) == zeros);
            pieces.add(new Chunk.Piece(
                    planned.offsetBytes() + start, end - start, zeros ? null : Arrays.copyOfRange(bytes, start, end)));
            start = end;
        }
    }

    private static boolean isZeroPage(byte[] bytes, int start) {
        int length = Math.min(PAGE_BYTES, bytes.length - start);
        return Arrays.equals(bytes, start, start + length, ZERO_PAGE, 0, length);
    }
}
