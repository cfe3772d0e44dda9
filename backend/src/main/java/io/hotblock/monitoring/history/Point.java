package io.hotblock.monitoring.history;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Means over the step that starts at {@code time}. Without requests there is no latency and no hit ratio. */
@Schema(name = "HistoryPoint")
record Point(
        Instant time,
        double readIops,
        double writeIops,
        double readBytesPerSecond,
        double writeBytesPerSecond,
        @Nullable Double readLatencyMicros,
        @Nullable Double writeLatencyMicros,
        @Nullable Double hitRatio,
        long cachedBytes,
        long capacityBytes,
        long dirtyBytes) {

    static Point of(Instant time, Sample sample) {
        double seconds = Math.max(sample.millis(), 1) / 1000.0;
        // A hit is counted a moment before its request, so the two can fall into different samples.
        long hitBytes = Math.min(sample.readHitBytes(), sample.readBytes());
        return new Point(
                time,
                sample.readRequests() / seconds,
                sample.writeRequests() / seconds,
                sample.readBytes() / seconds,
                sample.writeBytes() / seconds,
                ratio(sample.readMicros(), sample.readRequests()),
                ratio(sample.writeMicros(), sample.writeRequests()),
                ratio(hitBytes, sample.readBytes()),
                sample.cachedBytes(),
                sample.capacityBytes(),
                sample.dirtyBytes());
    }

    private static @Nullable Double ratio(long part, long whole) {
        return whole == 0 ? null : (double) part / whole;
    }
}
