package io.hotblock.e2e.soak;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process's threads. Workers start on demand and end after up to a minute without work, so their number swings. */
record ThreadCounts(long lasting, long workers) {
    private static final Pattern WORKER = Pattern.compile("^(hotblock-io|iou-wrk-|chore-|probe-|http-nio-)");

    static ThreadCounts of(long pid) throws IOException {
        try (Stream<Path> tasks = Files.list(Path.of("/proc", Long.toString(pid), "task"))) {
            List<String> names = tasks.flatMap(task -> nameOf(task).stream()).toList();
            long workers = names.stream().filter(WORKER.asPredicate()).count();
            return new ThreadCounts(names.size() - workers, workers);
        }
    }

    private static Optional<String> nameOf(Path task) {
        try {
            return Optional.of(Files.readString(task.resolve("comm")));
        } catch (IOException justEnded) {
            return Optional.empty();
        }
    }
}
