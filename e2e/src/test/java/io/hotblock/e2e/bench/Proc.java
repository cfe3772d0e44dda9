package io.hotblock.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;

/** What the kernel knows of a process. */
final class Proc {
    private Proc() {}

    /** Of all its threads, in the kernel too. It comes in ticks of 10 ms. */
    static double cpuSeconds(long pid) {
        return ProcessHandle.of(pid)
                        .orElseThrow()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .toNanos()
                / 1e9;
    }

    /** After a new load, Java's compiler takes a core for a while. */
    static void awaitRest(long pid) throws Exception {
        Tools.waitFor("the process to rest", () -> {
            double before = cpuSeconds(pid);
            Thread.sleep(500);
            return cpuSeconds(pid) - before < 0.05;
        });
    }

    /** Of the present threads with such names, to the nanosecond. */
    static double threadCpuSeconds(long pid, Predicate<String> named) throws IOException {
        long nanos = 0;
        try (var threads = Files.newDirectoryStream(of(pid, "task"))) {
            for (Path thread : threads) {
                try {
                    if (named.test(Files.readString(thread.resolve("comm")))) {
                        nanos += Long.parseLong(
                                Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
                    }
                } catch (NoSuchFileException ended) {
                    // It is no longer one of the present threads.
                }
            }
        }
        assertThat(nanos).as("CPU time of the threads").isPositive();
        return nanos / 1e9;
    }

    /** Without mapped files, and without the machine code that Java's compiler adds as it goes. */
    static long residentBytes(long pid) throws IOException {
        long bytes = 0;
        boolean isCode = false;
        for (String line : Files.readAllLines(of(pid, "smaps"))) {
            String[] words = line.split(" +", 3);
            if (!words[0].endsWith(":")) {
                // A mapping begins with its addresses and its permissions.
                isCode = words[1].contains("x");
            } else if (words[0].equals("Anonymous:") && !isCode) {
                bytes += Long.parseLong(words[1]) * Tools.KIB;
            }
        }
        return bytes;
    }

    /** All of it. A page that is mapped several times, as ZGC's are, counts once. */
    static long proportionalBytes(long pid) throws IOException {
        return number(of(pid, "smaps_rollup"), "Pss:") * Tools.KIB;
    }

    /** To any storage, directly or through the page cache. */
    static long writtenBytes(long pid) throws IOException {
        return number(of(pid, "io"), "write_bytes");
    }

    static long number(Path file, String name) throws IOException {
        return Long.parseLong(field(file, name).orElseThrow().split(" ", 2)[0]);
    }

    static Optional<String> field(Path file, String name) throws IOException {
        return Files.readAllLines(file).stream()
                .filter(line -> line.startsWith(name))
                .map(line -> line.split(":", 2)[1].strip())
                .findFirst();
    }

    private static Path of(long pid, String name) {
        return Path.of("/proc/" + pid, name);
    }
}
