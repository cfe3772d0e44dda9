package io.hotblock.caching.warming;

import io.hotblock.engine.Command;
import io.hotblock.engine.Derived;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Has the engine load ranges into a cache, with progress and a way to call it off. It takes no lock, since it can last
 * hours. The loads of one virtual disk follow each other, because the engine counts and cancels them as one.
 */
@Component
class RangeLoader {
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("warm-");
    private static final Duration POLL = Duration.ofMillis(200);

    private final VirtualDiskReconciler reconciler;
    private final Set<UUID> loading = ConcurrentHashMap.newKeySet();

    record Load(Extent range, @Nullable Long bytesPerSecond) {}

    RangeLoader(VirtualDiskReconciler reconciler) {
        this.reconciler = reconciler;
    }

    /** Returns how many bytes it covered, those that were cached already included. */
    long load(VirtualDisk disk, List<Load> loads, long capacityBytes, JobContext job) {
        if (loads.isEmpty()) {
            return 0;
        }
        while (!loading.add(disk.id())) {
            giveUpIfCancelled(job);
            LockSupport.parkNanos(POLL.toNanos());
        }
        try {
            List<Extent> ranges = loads.stream().map(Load::range).toList();
            var pass = new Pass(
                    disk.id(),
                    reconciler.requireOpen(disk).loop(),
                    Math.min(Derived.Extent.totalBytes(ranges), capacityBytes),
                    job);
            loads.forEach(load -> pass.run(new Command.WarmCache(disk.id(), load.range(), load.bytesPerSecond())));
            return pass.doneBytes();
        } finally {
            loading.remove(disk.id());
        }
    }

    private static void giveUpIfCancelled(JobContext job) {
        if (job.cancelled()) {
            throw new CancellationException();
        }
    }

    private static final class Pass {
        private final UUID id;
        private final EngineLoop loop;
        private final JobContext job;
        private final long warmedBeforeBytes;
        private final long totalBytes;
        private final long startNanos = System.nanoTime();

        Pass(UUID id, EngineLoop loop, long totalBytes, JobContext job) {
            this.id = id;
            this.loop = loop;
            this.job = job;
            this.totalBytes = totalBytes;
            warmedBeforeBytes =
                    loop.control(new Command.Statistics(id), Statistics.class).warmedBytes();
        }

        void run(Command.WarmCache command) {
            giveUpIfCancelled(job);
            var warming = new FutureTask<>(() -> loop.control(command, Void.class));
            THREADS.newThread(warming).start();
            try {
                while (!ends(warming)) {
                    if (job.cancelled()) {
                        // Again and again, since the engine may not have begun yet.
                        loop.control(new Command.CancelWarming(id), Void.class);
                    }
                    report();
                }
            } catch (Refusal refusal) {
                boolean calledOff = refusal.code().equals(Outcome.CANCELLED.code())
                        || refusal.code().equals("not-found");
                throw calledOff ? new CancellationException() : refusal;
            }
        }

        long doneBytes() {
            return loop.control(new Command.Statistics(id), Statistics.class).warmedBytes() - warmedBeforeBytes;
        }

        private void report() {
            long doneBytes = Math.min(doneBytes(), totalBytes);
            if (doneBytes > 0) {
                double seconds = (System.nanoTime() - startNanos) / 1e9;
                job.progress((double) doneBytes / totalBytes);
                job.secondsLeft((long) Math.ceil(seconds * (totalBytes - doneBytes) / doneBytes));
            }
        }

        /** Waits a moment for it, and throws what it threw. */
        private static boolean ends(FutureTask<Void> warming) {
            try {
                warming.get(POLL.toMillis(), TimeUnit.MILLISECONDS);
                return true;
            } catch (TimeoutException stillRunning) {
                return false;
            } catch (ExecutionException | InterruptedException e) {
                // A job's thread is never interrupted.
                throw e.getCause() instanceof Refusal refusal ? refusal : new IllegalStateException(e);
            }
        }
    }
}
