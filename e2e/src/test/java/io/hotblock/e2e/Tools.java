package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** Other programs, files, and waiting. */
public final class Tools {
    public static final int KIB = 1 << 10;
    public static final int MIB = 1 << 20;
    public static final int PATIENCE_SECONDS = 120;

    private Tools() {}

    /** Runs a program that must succeed, and returns what it printed. */
    public static String run(Object... command) throws IOException, InterruptedException {
        return runWithin(PATIENCE_SECONDS, command);
    }

    public static String runWithin(int seconds, Object... command) throws IOException, InterruptedException {
        Path output = Files.createTempFile("hotblock-e2e-", ".out");
        Process process = new ProcessBuilder(words(command))
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = process.waitFor(seconds, TimeUnit.SECONDS);
            String printed = Files.readString(output).strip();
            assertThat(ended && process.exitValue() == 0)
                    .withFailMessage("%s %s:%n%s", words(command), ended ? "failed" : "hung", printed)
                    .isTrue();
            return printed;
        } finally {
            process.destroyForcibly();
            Files.delete(output);
        }
    }

    /** Starts a program that runs until {@code cleanup} closes. */
    public static Process spawn(Cleanup cleanup, Object... command) throws IOException {
        return spawnWithErrorsTo(Redirect.INHERIT, cleanup, command);
    }

    private static Process spawnWithErrorsTo(Redirect errors, Cleanup cleanup, Object... command) throws IOException {
        Process process = new ProcessBuilder(words(command))
                .redirectOutput(Redirect.DISCARD)
                .redirectError(errors)
                .start();
        cleanup.later(() -> process.destroyForcibly().waitFor());
        return process;
    }

    /** Shows an NBD export as a file in a new folder, until {@code cleanup} closes. */
    public static Path mountThroughFuse(Cleanup cleanup, Path folder, String url) throws Exception {
        return mountThroughFuse(cleanup, folder, url, Redirect.INHERIT);
    }

    public static Path mountThroughFuse(Cleanup cleanup, Path folder, String url, Redirect errors) throws Exception {
        Path file = Files.createDirectories(folder).resolve("disk");
        Process fuse = spawnWithErrorsTo(errors, cleanup, "nbdfuse", file, url);
        waitFor("nbdfuse", () -> Files.exists(file) || !fuse.isAlive());
        assertThat(file).exists();
        cleanup.later(() -> {
            run("fusermount3", "-uz", folder);
            fuse.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
        });
        return file;
    }

    public static void waitFor(String what, Callable<Boolean> condition) throws Exception {
        long startNanos = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - startNanos > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
                throw new AssertionError("Waited " + PATIENCE_SECONDS + " s for " + what);
            }
            Thread.sleep(20);
        }
    }

    /** Skips the test where the machine lacks something, and says so where Maven's summary would only count it. */
    public static void skipUnless(boolean possible, String reason) {
        if (!possible) {
            System.err.println("*** SKIPPED: " + reason + " ***");
            abort(reason);
        }
    }

    public static void signal(String name, long pid) throws Exception {
        run("sh", "-c", "kill -s " + name + " " + pid);
    }

    public static boolean hasFuse() {
        return Files.isWritable(Path.of("/dev/fuse"));
    }

    public static Path sparseFile(Path path, long sizeBytes) throws IOException {
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(sizeBytes);
        }
        return path;
    }

    public static byte[] noise(int lengthBytes, long seed) {
        byte[] data = new byte[lengthBytes];
        new Random(seed).nextBytes(data);
        return data;
    }

    private static List<String> words(Object... command) {
        return Arrays.stream(command).map(String::valueOf).toList();
    }
}
