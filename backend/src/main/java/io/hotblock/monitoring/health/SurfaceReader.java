package io.hotblock.monitoring.health;

import io.hotblock.engine.RawDisk;
import io.hotblock.monitoring.health.SurfaceScan.ScanSegment;
import io.hotblock.monitoring.health.SurfaceScan.UnreadableRange;
import io.hotblock.platform.problem.Refusal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads a disk's segments in order, one request at a time, and notes how each went. */
final class SurfaceReader {
    static final int SEGMENTS = 200;

    /** A bad read can take a drive many seconds, and each is a strain on one that is dying. */
    static final int MAX_BAD_PIECES = 1024;

    private static final int READ_BYTES = RawDisk.MAX_REQUEST_BYTES;
    private static final int PIECE_BYTES = 64 << 10;
    private static final long SAMPLE_BYTES = 16L * READ_BYTES;

    private final Surface disk;
    private final long sizeBytes;
    private final boolean quick;
    private final List<UnreadableRange> suspects;
    private final Watcher watcher;
    private final List<ScanSegment> segments = new ArrayList<>();
    private final List<UnreadableRange> unreadable = new ArrayList<>();

    private int badPieces;
    private long readBytes;
    private long readNanos;
    private long slowestNanos;
    private long badBytes;

    /** As {@link RawDisk#read}. */
    interface Surface {
        boolean read(long offsetBytes, int lengthBytes) throws IOException;
    }

    /** Called between reads. It may pause the scan, or end it by throwing. */
    interface Watcher {
        void afterRead(double progress, long tookNanos, boolean failed);
    }

    /** A quick scan also reads the {@code suspects}, so that it cannot clear a disk by missing them. */
    SurfaceReader(Surface disk, long sizeBytes, boolean quick, List<UnreadableRange> suspects, Watcher watcher) {
        this.disk = disk;
        this.sizeBytes = sizeBytes;
        this.quick = quick;
        this.suspects = suspects;
        this.watcher = watcher;
    }

    boolean hasNext() {
        return segments.size() < SEGMENTS && badPieces < MAX_BAD_PIECES;
    }

    boolean isComplete() {
        return segments.size() == SEGMENTS && badPieces < MAX_BAD_PIECES;
    }

    List<ScanSegment> segments() {
        return List.copyOf(segments);
    }

    List<UnreadableRange> unreadable() {
        return List.copyOf(unreadable);
    }

    void next() {
        long start = boundary(segments.size());
        long end = boundary(segments.size() + 1);
        readBytes = 0;
        readNanos = 0;
        slowestNanos = 0;
        badBytes = 0;
        long sampleEnd = quick ? Math.min(end, start + SAMPLE_BYTES) : end;
        cover(start, sampleEnd, READ_BYTES);
        for (UnreadableRange suspect : suspects) {
            cover(Math.max(sampleEnd, suspect.offsetBytes()), Math.min(end, suspect.endBytes()), PIECE_BYTES);
        }
        Double speed = readBytes == 0 ? null : readBytes * 1e9 / Math.max(1, readNanos);
        segments.add(new ScanSegment(start, end - start, readBytes, speed, slowestNanos / 1000, badBytes));
    }

    private long boundary(int segment) {
        long pages = sizeBytes / RawDisk.ALIGNMENT_BYTES;
        return segment == SEGMENTS ? sizeBytes : pages * segment / SEGMENTS * RawDisk.ALIGNMENT_BYTES;
    }

    private void cover(long start, long end, int stepBytes) {
        for (long offset = start; offset < end && badPieces < MAX_BAD_PIECES; offset += stepBytes) {
            int length = (int) Math.min(stepBytes, end - offset);
            if (read(offset, length)) {
                continue;
            }
            if (length > PIECE_BYTES) {
                cover(offset, offset + length, PIECE_BYTES);
            } else {
                noteBad(offset, length);
            }
        }
    }

    private boolean read(long offset, int length) {
        long startNanos = System.nanoTime();
        boolean good = true;
        try {
            if (!disk.read(offset, length)) {
                throw Refusal.conflict("disk-resized", "The disk has shrunk or gone during the scan.");
            }
        } catch (IOException e) {
            good = false;
        }
        long tookNanos = System.nanoTime() - startNanos;
        slowestNanos = Math.max(slowestNanos, tookNanos);
        if (good) {
            readBytes += length;
            readNanos += tookNanos;
        }
        watcher.afterRead((double) offset / sizeBytes, tookNanos, !good);
        return good;
    }

    private void noteBad(long offset, int length) {
        badPieces++;
        badBytes += length;
        int last = unreadable.size() - 1;
        if (last >= 0 && unreadable.get(last).endBytes() == offset) {
            UnreadableRange before = unreadable.get(last);
            unreadable.set(last, new UnreadableRange(before.offsetBytes(), before.lengthBytes() + length));
        } else {
            unreadable.add(new UnreadableRange(offset, length));
        }
    }
}
