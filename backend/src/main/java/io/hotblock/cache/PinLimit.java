package io.hotblock.cache;

import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Extent;
import io.hotblock.problem.Refusal;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** How much a cache can pin. The engine has the last word; this is for refusing a request before its job starts. */
final class PinLimit {
    static final int MAX_RANGES = 64;

    private PinLimit() {}

    /** A tenth stays free, and dirty data keeps its room. */
    static long bytes(CacheSettings settings, long capacityBytes) {
        int dirtyPercent = settings.writesBack()
                ? Objects.requireNonNullElse(settings.dirtyLimitPercent(), CacheSettings.DEFAULT_DIRTY_LIMIT_PERCENT)
                : 0;
        return Math.max(0, capacityBytes / 10 * 9 - capacityBytes * dirtyPercent / 100);
    }

    /** What ranges take once they are widened to whole blocks and joined. */
    static long takenBytes(List<Extent> ranges, long blockBytes, long virtualDiskBytes) {
        long takenBytes = 0;
        long covered = 0;
        for (Extent range : ranges.stream()
                .sorted(Comparator.comparingLong(Extent::offsetBytes))
                .toList()) {
            long start = Math.max(covered, range.offsetBytes() / blockBytes * blockBytes);
            long end = Math.min(virtualDiskBytes, (range.endBytes() + blockBytes - 1) / blockBytes * blockBytes);
            covered = Math.max(covered, end);
            takenBytes += covered - start;
        }
        return takenBytes;
    }

    static Refusal exceeded(long pinnedBytes, long limitBytes) {
        String detail = "The pinned ranges take %d bytes in whole blocks, and such a cache can pin at most %d bytes: "
                + "90%% of its capacity, less any dirty limit. Pin less, or choose a larger cache.";
        return Refusal.conflict("pin-limit-exceeded", detail.formatted(pinnedBytes, limitBytes))
                .with("pinnedBytes", pinnedBytes)
                .with("limitBytes", limitBytes);
    }
}
