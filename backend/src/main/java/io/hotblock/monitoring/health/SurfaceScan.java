package io.hotblock.monitoring.health;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What reading a disk from end to end has shown so far.
 *
 * @param endedAt null while it runs
 * @param complete whether it reached the disk's end
 * @param besideHosts hosts used the disk meanwhile, which makes it look slower
 * @param simulated the speeds are those of the file, not of the disk that the demo makes of it
 */
record SurfaceScan(
        boolean quick,
        Instant startedAt,
        @Nullable Instant endedAt,
        boolean complete,
        boolean besideHosts,
        boolean simulated,
        long sizeBytes,
        List<ScanSegment> segments,
        List<UnreadableRange> unreadable) {

    /** {@code bytesPerSecond} counts good reads only, and is null without one. */
    record ScanSegment(
            long offsetBytes,
            long lengthBytes,
            long readBytes,
            @Nullable Double bytesPerSecond,
            long slowestReadMicros,
            long unreadableBytes) {}

    record UnreadableRange(long offsetBytes, long lengthBytes) {
        long endBytes() {
            return offsetBytes + lengthBytes;
        }
    }

    /** The result of its job. */
    record Summary(boolean complete, long readBytes, long unreadableBytes, long slowestReadMicros) {}

    long unreadableBytes() {
        return unreadable.stream().mapToLong(UnreadableRange::lengthBytes).sum();
    }

    Summary summary() {
        return new Summary(
                complete,
                segments.stream().mapToLong(ScanSegment::readBytes).sum(),
                unreadableBytes(),
                segments.stream()
                        .mapToLong(ScanSegment::slowestReadMicros)
                        .max()
                        .orElse(0));
    }
}
