package io.hotblock.replay;

import com.sun.management.OperatingSystemMXBean;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.PolicyReplay;
import io.hotblock.problem.CommandFailure;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps a replay from taking memory that others are using, such as an appliance on the same machine. */
public final class IndexMemory {
    private static final long MIB = 1 << 20;

    /** For the JVM and for unpacking. */
    private static final long RESERVE_BYTES = 256 * MIB;

    private static final long PROBE_BYTES = 8L << 30;

    private IndexMemory() {}

    /**
     * Opening a replay takes part of its memory at once, so a large one is judged by two small ones: the index grows
     * in step with the cache. Throws the engine's refusal of bad settings.
     */
    public static long neededBytes(CacheSettings settings) {
        long sizeBytes = settings.sizeBytes();
        if (sizeBytes <= 2 * PROBE_BYTES || sizeBytes > PolicyReplay.LARGEST_CACHE_BYTES) {
            return reportedBytes(settings);
        }
        long first = reportedBytes(settings.withSize(PROBE_BYTES));
        long step = reportedBytes(settings.withSize(2 * PROBE_BYTES)) - first;
        return first + (long) ((double) step * (sizeBytes - PROBE_BYTES) / PROBE_BYTES);
    }

    private static long reportedBytes(CacheSettings settings) {
        try (var replay = new PolicyReplay(settings, false)) {
            return replay.report().required("memoryBytes").asLong();
        }
    }

    public static void check(long neededBytes) {
        check(neededBytes, availableBytes());
    }

    static void check(long neededBytes, long availableBytes) {
        long spareBytes = Math.max(0, availableBytes - RESERVE_BYTES);
        if (neededBytes > spareBytes) {
            throw new CommandFailure(("The cache's index needs up to %d MiB of memory, and %d MiB is available. "
                            + "Choose a smaller --cache-size, or an I/O type with larger sub-blocks.")
                    .formatted((neededBytes + MIB - 1) / MIB, spareBytes / MIB));
        }
    }

    /** The JVM knows the cgroup's limit, and the kernel how much it could free. */
    private static long availableBytes() {
        long limitBytes =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        try {
            return Files.readAllLines(Path.of("/proc/meminfo")).stream()
                    .filter(line -> line.startsWith("MemAvailable:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                    .reduce(limitBytes, Math::min);
        } catch (IOException e) {
            return limitBytes;
        }
    }
}
