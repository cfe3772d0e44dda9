package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.ScrubReport;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * When a pool is scrubbed.
 *
 * @param everyDays 0 for never
 * @param countedFrom when the pool was made, or its last scrub ended or was cancelled
 * @param resumeAt how far a scrub has got that has not ended
 */
public record ScrubSchedule(
        int everyDays,
        Instant countedFrom,
        @Nullable Double resumeAt,
        @Nullable Result last) {
    private static final int DEFAULT_DAYS = 30;

    /** {@code lostBytes} and {@code undecidedBytes} are all that the pool listed at the end. */
    @Schema(name = "ScrubResult")
    public record Result(
            Instant endedAt,
            long checkedBytes,
            long repairedBytes,
            long mismatchedBytes,
            long lostBytes,
            long undecidedBytes,
            List<Correction> corrected) {
        static Result of(Instant endedAt, ScrubReport found, PoolStatus pool) {
            return new Result(
                    endedAt,
                    found.checkedBytes(),
                    found.repairedBytes(),
                    found.mismatchedBytes(),
                    found.lostBytes(),
                    found.undecidedBytes(),
                    found.corrected().stream()
                            .map(it -> new Correction(
                                    it.disk(),
                                    pool.nameOf(it.virtualDisk()).orElse(null),
                                    it.offsetBytes(),
                                    it.lengthBytes()))
                            .toList());
        }
    }

    /** What a disk had wrong. Without a virtual disk it was parity, or the pool's own records. */
    @Schema(name = "ScrubCorrection")
    public record Correction(UUID disk, @Nullable String virtualDisk, long offsetBytes, long lengthBytes) {}

    static ScrubSchedule usual(Instant now) {
        return new ScrubSchedule(DEFAULT_DAYS, now, null, null);
    }

    @Nullable
    Instant nextAt() {
        return everyDays == 0 ? null : countedFrom.plus(Duration.ofDays(everyDays));
    }

    boolean dueAt(Instant now) {
        return resumeAt != null || (everyDays > 0 && !now.isBefore(nextAt()));
    }

    ScrubSchedule every(int days) {
        return new ScrubSchedule(days, countedFrom, resumeAt, last);
    }

    ScrubSchedule reached(double progress) {
        return new ScrubSchedule(everyDays, countedFrom, progress, last);
    }

    ScrubSchedule cancelled(Instant now) {
        return new ScrubSchedule(everyDays, now, null, last);
    }

    ScrubSchedule ended(Result result) {
        return new ScrubSchedule(everyDays, result.endedAt(), null, result);
    }
}
