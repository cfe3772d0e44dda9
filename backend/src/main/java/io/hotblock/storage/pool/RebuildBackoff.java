package io.hotblock.storage.pool;

import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** Spaces out what a pool does by itself, so that a disk that keeps dropping out is not rebuilt over and over. */
final class RebuildBackoff {
    private static final long FIRST_DELAY_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long LONGEST_DELAY_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Longer than a large disk's rebuild, since an attempt that seemed to work counts too. */
    private static final long MEMORY_NANOS = TimeUnit.DAYS.toNanos(2);

    private final Map<UUID, Attempt> latest = new HashMap<>();

    private record Attempt(long atNanos, long delayNanos) {
        long ageNanos() {
            return System.nanoTime() - atNanos;
        }
    }

    synchronized boolean allow(UUID id) {
        Attempt last = latest.get(id);
        return last == null || last.ageNanos() >= last.delayNanos();
    }

    synchronized void note(UUID id) {
        latest.values().removeIf(attempt -> attempt.ageNanos() > MEMORY_NANOS);
        Attempt last = latest.get(id);
        long delayNanos = last == null ? FIRST_DELAY_NANOS : Math.min(2 * last.delayNanos(), LONGEST_DELAY_NANOS);
        latest.put(id, new Attempt(System.nanoTime(), delayNanos));
    }
}
