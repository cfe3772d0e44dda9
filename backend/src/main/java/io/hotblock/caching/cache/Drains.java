package io.hotblock.caching.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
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
public class Drains {
    private static final Logger log = LoggerFactory.getLogger(Drains.class);
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("drain-");
    private static final Duration POLL = Duration.ofMillis(200);

    /** Other changes wait for a drain this long, and are then refused. */
    private static final int LONG_SECONDS = 1;

    private final VirtualDiskReconciler reconciler;
    private final ObjectLocks locks;

    Drains(VirtualDiskReconciler reconciler, ObjectLocks locks) {
        this.reconciler = reconciler;
        this.locks = locks;
    }

    void run(VirtualDisk disk, Command command, JobContext job) {
        run(disk, command, job, true);
    }

    /** A job that drains many caches reports its progress itself. */
    public void run(VirtualDisk disk, Command command, JobContext job, boolean reportsProgress) {
        locks.run(disk.id(), () -> {
            if (job.cancelled()) {
                throw new CancellationException();
            }
            EngineLoop loop = reconciler.requireOpen(disk).loop();
            var ended = new CountDownLatch(1);
            var watcher = CompletableFuture.runAsync(
                    () -> watch(disk, loop, job, reportsProgress, ended),
                    task -> THREADS.newThread(task).start());
            try {
                reconciler.change(disk, command);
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

    private void watch(
            VirtualDisk disk, EngineLoop loop, JobContext job, boolean reportsProgress, CountDownLatch ended) {
        long startNanos = System.nanoTime();
        long mostBytes = 0;
        try {
            do {
                if (job.cancelled()) {
                    // Again and again, since the drain may not have begun yet.
                    loop.control(new Command.CancelDrain(disk.id()), Void.class);
                }
                Long dirtyBytes = loop.control(new Command.Statistics(disk.id()), Statistics.class)
                        .dirtyBytes();
                if (dirtyBytes == null) {
                    // It is out of reach, so the command is about to fail.
                    continue;
                }
                mostBytes = Math.max(mostBytes, dirtyBytes);
                long doneBytes = mostBytes - dirtyBytes;
                double seconds = (System.nanoTime() - startNanos) / 1e9;
                if (reportsProgress && doneBytes > 0) {
                    job.progress((double) doneBytes / mostBytes);
                    job.secondsLeft((long) Math.ceil(seconds * dirtyBytes / doneBytes));
                }
                if (dirtyBytes > 0 && seconds >= LONG_SECONDS) {
                    locks.markLong(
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
