package io.hotblock.caching.replay;

import com.sun.management.OperatingSystemMXBean;
import io.hotblock.engine.Command;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.OfflineEngine;
import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps a replay from taking memory that others are using, such as an appliance on the same machine. */
public final class IndexMemory {
    private static final long MIB = 1 << 20;

    /** For the JVM and for unpacking. */
    private static final long RESERVE_BYTES = 256 * MIB;

    private IndexMemory() {}

    /** Throws the engine's refusal of bad settings. */
    public static long neededBytes(CacheSettings settings) {
        return OfflineEngine.run(new Command.PlanReplay(settings)).asLong();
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
