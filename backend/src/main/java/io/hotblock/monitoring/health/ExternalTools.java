package io.hotblock.monitoring.health;

import io.hotblock.platform.concurrent.BackgroundTasks;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;

/** Finds other people's programs and reads what they print, with no file in between: the disk may be full. */
final class ExternalTools {
    private static final int MAX_OUTPUT_BYTES = 1 << 20;
    private static final ThreadFactory READERS = BackgroundTasks.daemons("output-");

    private ExternalTools() {}

    /** On the PATH, or in the sbin folders, which an ordinary user's lacks. An absolute name stands for itself. */
    static Optional<Path> find(String name) {
        String folders =
                Objects.requireNonNullElse(System.getenv("PATH"), "/usr/bin") + ":/usr/local/sbin:/usr/sbin:/sbin";
        return Arrays.stream(folders.split(":"))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> Path.of(folder).resolve(name))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    static CompletableFuture<String> output(Process process) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (InputStream printed = process.getInputStream()) {
                        return new String(printed.readNBytes(MAX_OUTPUT_BYTES), StandardCharsets.UTF_8);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> READERS.newThread(task).start());
    }
}
