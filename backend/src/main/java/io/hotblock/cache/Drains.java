package io.hotblock.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.job.JobContext;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Runs the commands that may drain a cache, which can take hours, with progress and a way to call them off. */
@Component
class Drains {
    private static final Logger log = LoggerFactory.getLogger(Drains.class);
    private static final ThreadFactory THREADS = Chores.daemons("drain-");
    private static final Duration POLL = Duration.ofMillis(200);

    /** Other changes wait for a drain this long, and are then refused. */
    private static final int LONG_SECONDS = 1;

    private final VirtualDiskKeeper keeper;
    private final Turns turns;

    Drains(VirtualDiskKeeper keeper, Turns turns) {
        this.keeper = keeper;
        this.turns = turns;
    }

    void run(VirtualDisk disk, Command command, JobContext job) {
        turns.run(disk.id(), () -> {
            if (job.cancelled()) {
                throw new CancellationException();
            }
            EngineLoop loop = keeper.requireOpen(disk).loop();
            var ended = new CountDownLatch(1);
            var watcher = CompletableFuture.runAsync(
                    () -> watch(disk, loop, job, ended),
                    task -> THREADS.newThread(task).start());
            try {
                keeper.change(disk, command);
            } catch (Refusal refusal) {
                if (job.cancelled() && refusal.code().equals(Outcome.CANCELLED.code())) {
                    throw new CancellationException();
                }
                throw refusal;
            } finally {
                // A late cancellation must not hit the next job's drain.
                ended.countDown();
                watcher.join();
            }
        });
    }

    private void watch(VirtualDisk disk, EngineLoop loop, JobContext job, CountDownLatch ended) {
        long startNanos = System.nanoTime();
        long mostBytes = 0;
        try {
            do {
                if (job.cancelled()) {
                    // Again and again, since the drain may not have begun yet.
                    loop.control(new Command.CancelDrain(disk.id()), Void.class);
                }
                long dirtyBytes = loop.control(new Command.Statistics(disk.id()), Statistics.class)
                        .dirtyBytes();
                mostBytes = Math.max(mostBytes, dirtyBytes);
                long doneBytes = mostBytes - dirtyBytes;
                double seconds = (System.nanoTime() - startNanos) / 1e9;
                if (doneBytes > 0) {
                    job.progress((double) doneBytes / mostBytes);
                    job.secondsLeft((long) Math.ceil(seconds * dirtyBytes / doneBytes));
                }
                if (dirtyBytes > 0 && seconds >= LONG_SECONDS) {
                    turns.markLong(
                            disk.id(),
                            "The cache of \"%s\" is being written back. Wait for that job, or cancel it."
                                    .formatted(disk.name()));
                }
            } while (!ended.await(POLL.toMillis(), TimeUnit.MILLISECONDS));
        } catch (Refusal closed) {
            log.debug("{} was closed, which ends its drain: {}", disk.name(), closed.detail());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
