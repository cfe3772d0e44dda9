package io.hotblock.cache;

import com.sun.management.OperatingSystemMXBean;
import io.hotblock.problem.Refusal;
import java.lang.management.ManagementFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** How much of the machine's memory the indexes of caches may take. */
@Component
class CacheMemory {
    private static final long MIB = 1 << 20;

    /** For the service, its buffers and the operating system, which also get a twentieth of the whole. */
    private static final long RESERVE_BYTES = 768 * MIB;

    private final long ceilingBytes;

    CacheMemory(@Value("${hotblock.cache.memory-bytes:" + Long.MAX_VALUE + "}") long ceilingBytes) {
        this.ceilingBytes = ceilingBytes;
    }

    /** The JVM gives the limit of the process's cgroup where that is lower. */
    long machineBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    long budgetBytes() {
        long machineBytes = machineBytes();
        return Math.max(0, Math.min(ceilingBytes, machineBytes - machineBytes / 20 - RESERVE_BYTES));
    }

    static String describeShortage(long neededBytes, long availableBytes) {
        return "The cache's index needs %d MiB of memory, and %d MiB is available."
                .formatted((neededBytes + MIB - 1) / MIB, availableBytes / MIB);
    }

    static Refusal shortage(long neededBytes, long availableBytes) {
        return Refusal.conflict(
                        "not-enough-memory",
                        describeShortage(neededBytes, availableBytes)
                                + " Choose a smaller size, or an I/O type with larger sub-blocks.")
                .with("neededBytes", neededBytes)
                .with("availableBytes", availableBytes)
                .onField("sizeBytes");
    }
}
