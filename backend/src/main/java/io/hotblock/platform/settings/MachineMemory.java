package io.hotblock.platform.settings;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** How the machine's memory is divided, so that full indexes and full buffers fit together. */
public record MachineMemory(long totalBytes) {
    private static final long MIB = 1 << 20;

    /** The least that indexes and buffers leave to the service and the operating system. */
    private static final long SERVICE_BYTES = 384 * MIB;

    private static final long LEAST_BUFFER_BYTES = 384 * MIB;
    private static final long MOST_BUFFER_BYTES = 1024 * MIB;

    /** The JVM gives the limit of the process's cgroup where that is lower. */
    public static MachineMemory now() {
        return new MachineMemory(
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize());
    }

    /** For the indexes of all caches. */
    public long indexBytes() {
        return Math.max(0, totalBytes - SERVICE_BYTES - roomForBuffersBytes());
    }

    /** For what hosts' connections borrow. */
    public long bufferBytes() {
        return Math.min(MOST_BUFFER_BYTES, roomForBuffersBytes());
    }

    private long roomForBuffersBytes() {
        return LEAST_BUFFER_BYTES + totalBytes / 20;
    }
}
