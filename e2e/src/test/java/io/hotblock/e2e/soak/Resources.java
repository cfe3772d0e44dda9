package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.KIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the service holds. The heap is what a full collection leaves. Native memory is all anonymous resident memory
 * outside the heap, once malloc has given back what is free: the engine's, the buffers and the JVM's own.
 */
record Resources(long heapKib, long nativeKib, ThreadCounts threads, long descriptors) {
    /** With these, all of the heap is resident and can be subtracted, and a collection leaves no dead objects. */
    static final String JAVA_OPTIONS = "-XX:+UseSerialGC -Xmn64m -XX:+AlwaysPreTouch -XX:MarkSweepAlwaysCompactCount=1";

    /** Room for the JIT compiler's output, the store's cache, spare buffers and idle threads, which are all bounded. */
    static final Resources TOLERANCE = new Resources(8 * KIB, 32 * KIB, new ThreadCounts(8, 16), 4);

    static Resources of(long pid) throws Exception {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        Tools.run(jcmd, pid, "GC.run");
        String heap = Tools.run(jcmd, pid, "GC.heap_info");
        Tools.run(jcmd, pid, "System.trim_native_heap");
        Path process = Path.of("/proc", Long.toString(pid));
        String status = Files.readString(process.resolve("status"));
        return new Resources(
                sum("tenured generation +total \\d+K, used (\\d+)K", heap),
                sum("RssAnon:\\s+(\\d+) kB", status) - sum("space +(\\d+)K, +\\d+% used", heap),
                ThreadCounts.of(pid),
                count(process.resolve("fd")));
    }

    /** Workers beyond these end if they are only idle, and stay if they are stuck or leaked. */
    void awaitNoMoreWorkers(long pid) throws Exception {
        long most = threads.workers() + TOLERANCE.threads.workers();
        Tools.waitFor(
                "the service's worker threads to fall back to " + most,
                () -> ThreadCounts.of(pid).workers() <= most);
    }

    void assertFlatSince(Resources first) {
        assertGrowth("heap, in KiB", heapKib - first.heapKib, TOLERANCE.heapKib);
        assertGrowth("native memory, in KiB", nativeKib - first.nativeKib, TOLERANCE.nativeKib);
        assertGrowth("lasting threads", threads.lasting() - first.threads.lasting(), TOLERANCE.threads.lasting());
        assertGrowth("descriptors", descriptors - first.descriptors, TOLERANCE.descriptors);
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "heap %.1f MiB, native %.1f MiB, %d lasting threads, %d workers, %d descriptors",
                (double) heapKib / KIB,
                (double) nativeKib / KIB,
                threads.lasting(),
                threads.workers(),
                descriptors);
    }

    private static void assertGrowth(String what, long growth, long tolerance) {
        assertThat(growth).as("the growth of the service's " + what).isLessThanOrEqualTo(tolerance);
    }

    private static long sum(String pattern, String text) {
        assertThat(text).containsPattern(pattern);
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    private static long count(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.count();
        }
    }
}
