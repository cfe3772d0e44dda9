package io.hotblock.monitoring.support.collect;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.management.ThreadInfo;
import java.util.Objects;

/** This JVM's use of the machine. Its options, properties and environment may hold secrets, and are never given. */
final class JavaProcess {
    private JavaProcess() {}

    static void describe(CollectorOutput output) {
        output.put("uptimeMillis", ManagementFactory.getRuntimeMXBean().getUptime());
        output.put("heapLimitBytes", Runtime.getRuntime().maxMemory());
        output.put(
                "heapLiveBytes",
                ManagementFactory.getMemoryPoolMXBeans().stream()
                        .filter(pool -> pool.getType() == MemoryType.HEAP)
                        .map(MemoryPoolMXBean::getCollectionUsage)
                        .filter(Objects::nonNull)
                        .mapToLong(MemoryUsage::getUsed)
                        .sum());
        output.put(
                "bufferBytes",
                ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum());
        output.put(
                "garbageCollectionMillis",
                ManagementFactory.getGarbageCollectorMXBeans().stream()
                        .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                        .sum());
        if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system) {
            output.put("cpuMillis", system.getProcessCpuTime() / 1_000_000);
            output.put("openFiles", system.getOpenFileDescriptorCount());
            output.put("openFilesLimit", system.getMaxFileDescriptorCount());
            output.put("memoryLimitBytes", system.getTotalMemorySize());
        }
        output.put("status", MachineCollectors.figures("/proc/self/status", "Vm(RSS|HWM|Swap|Lck)|Threads|Seccomp"));
    }

    /** {@link ThreadInfo#toString} would stop at eight frames. */
    static String threadDump() {
        var threads = ManagementFactory.getThreadMXBean();
        var dump = new StringBuilder();
        // One at a time, since Java stops all threads, hosts' too, while it reads stacks.
        for (long id : threads.getAllThreadIds()) {
            ThreadInfo thread = threads.getThreadInfo(id, Integer.MAX_VALUE);
            if (thread == null) {
                continue;
            }
            dump.append("\"%s\" %s, %d ms of CPU"
                    .formatted(
                            thread.getThreadName(),
                            thread.getThreadState(),
                            threads.getThreadCpuTime(thread.getThreadId()) / 1_000_000));
            if (thread.getLockName() != null) {
                dump.append(", on ").append(thread.getLockName());
            }
            if (thread.getLockOwnerName() != null) {
                dump.append(", held by \"").append(thread.getLockOwnerName()).append('"');
            }
            for (StackTraceElement frame : thread.getStackTrace()) {
                dump.append("\n\tat ").append(frame);
            }
            dump.append("\n\n");
        }
        return dump.toString();
    }
}
