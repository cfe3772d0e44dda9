package io.hotblock.monitoring.support.collect;

import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.JobContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** All that the collectors found, by file, before anything is scrubbed or masked. */
public record Evidence(Instant time, Map<String, Item> items) {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The content is a string for a text file, and missing if nothing was found. */
    public record Item(JsonNode content, List<String> gaps) {}

    /** How long a collector may take. */
    public static Duration patience() {
        return Duration.ofSeconds(Long.getLong("hotblock.support.timeout-seconds", 20));
    }

    /** Runs all collectors at once. One that hangs is left behind: an interrupt would close the store's file. */
    public static Evidence gather(List<Collector> collectors, Instant now, @Nullable JobContext job) {
        Duration patience = patience();
        List<CollectorOutput> outputs = new ArrayList<>();
        List<CompletableFuture<Void>> runs = new ArrayList<>();
        for (Collector collector : collectors) {
            var output = new CollectorOutput(collector.maxBytes());
            outputs.add(output);
            runs.add(apart(collector.file(), () -> run(collector, output)));
        }
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        for (long done = 0; done < runs.size() && deadlineNanos - System.nanoTime() > 0; ) {
            LockSupport.parkNanos(POLL_NANOS);
            done = runs.stream().filter(CompletableFuture::isDone).count();
            if (job != null && job.cancelled()) {
                throw new CancellationException();
            } else if (job != null) {
                job.progress(0.9 * done / runs.size());
            }
        }
        String late = "It did not finish within %d seconds.".formatted(patience.toSeconds());
        Map<String, Item> items = new LinkedHashMap<>();
        for (int i = 0; i < runs.size(); i++) {
            items.put(collectors.get(i).file(), outputs.get(i).seal(runs.get(i).isDone() ? null : late));
        }
        return new Evidence(now, items);
    }

    /** For work that may hang for good. */
    public static CompletableFuture<Void> apart(String name, Runnable work) {
        return CompletableFuture.runAsync(
                work,
                task -> BackgroundTasks.daemons("support-" + name + "-")
                        .newThread(task)
                        .start());
    }

    private static void run(Collector collector, CollectorOutput output) {
        try {
            collector.work().fill(output);
        } catch (Exception | LinkageError e) {
            output.gap(CollectorOutput.describe(e));
        }
    }

    public JsonNode json(String file) {
        return items.containsKey(file) ? items.get(file).content() : MissingNode.getInstance();
    }

    public List<JsonNode> rows(String file) {
        return json(file).valueStream().toList();
    }

    public String text(String file) {
        return json(file).asString("");
    }

    public List<String> gaps(String file) {
        return items.containsKey(file) ? items.get(file).gaps() : List.of();
    }
}
