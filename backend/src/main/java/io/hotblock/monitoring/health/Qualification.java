package io.hotblock.monitoring.health;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a qualification run has measured so far.
 *
 * @param endedAt null while it runs, as is {@code verdict}
 * @param trimmed whether the disk could be discarded first, so that {@code fresh} is its speed when empty
 * @param fill the preconditioning: the disk written twice in order
 * @param rounds random writes of 4 KiB after that, until {@code steady}
 * @param durableWrite a write of 4 KiB and a flush, one at a time
 */
record Qualification(
        Instant startedAt,
        @Nullable Instant endedAt,

        @Schema(allowableValues = {"erasing", "preconditioning", "settling", "sweeps", "patterns", "ended"})
        String phase,

        double roundSeconds,
        boolean simulated,
        boolean trimmed,
        @Nullable Speed fresh,
        List<TimedSpeed> fill,
        List<TimedSpeed> rounds,
        boolean steady,
        List<SweepPoint> blockSizes,
        List<SweepPoint> queueDepths,
        List<PatternSpeed> patterns,
        @Nullable Speed durableWrite,
        @Nullable Verdict verdict) {

    /** Of reads and writes together. {@code p99Micros} is the worse of the two. */
    record Speed(double iops, double bytesPerSecond, double meanMicros, double p99Micros) {}

    /** {@code seconds} is when it ended, counted from the start of its phase. */
    record TimedSpeed(double seconds, Speed speed) {}

    record SweepPoint(int blockBytes, int queueDepth, Speed read, Speed write) {}

    record PatternSpeed(
            @Schema(allowableValues = {"database", "file-server", "web-server", "workstation"})
            String name,

            Speed speed) {}
}
