package io.hotblock.platform.concurrent;

import io.hotblock.platform.problem.Refusal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;

/**
 * Background work that may hang on a disk. Each task has a thread to itself, and a key runs once at a time, so a
 * hung disk costs one thread and delays nothing else.
 */
@Component
public class BackgroundTasks {
    private static final Logger log = LoggerFactory.getLogger(BackgroundTasks.class);

    private static final long FIRST_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_DELAY_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final int LANE_WIDTH = 64;

    private final ExecutorService threads = Executors.newCachedThreadPool(daemons("chore-"));
    private final Set<Object> running = new HashSet<>();
    private final Map<Object, BackOff> backOffs = new HashMap<>();

    private final Map<Object, Lane> lanes = new HashMap<>();
    private long prunedAtNanos = System.nanoTime();

    private record BackOff(long delayNanos, long untilNanos) {}

    private static final class Lane {
        final Queue<Runnable> waiting = new ArrayDeque<>();
        int workers;
    }

    /** Threads that a hung disk may hold for good must not keep the process alive. */
    public static CustomizableThreadFactory daemons(String prefix) {
        var factory = new CustomizableThreadFactory(prefix);
        factory.setDaemon(true);
        return factory;
    }

    /** Does nothing, and returns false, while the last task with this key runs. */
    public synchronized boolean start(Object key, Runnable task) {
        boolean starts = !threads.isShutdown() && running.add(key);
        if (starts) {
            threads.execute(() -> run(key, task));
        }
        return starts;
    }

    /** As {@link #start}, but attempts that follow each other are spaced ever further apart. */
    public void retry(Object key, Runnable task) {
        retry(key, null, task);
    }

    /**
     * For work that comes by the thousand. Only a few tasks of one {@code lane} run at a time, and the others wait
     * without a thread, so a lane is for tasks that need the same disks.
     */
    public synchronized void retry(Object key, @Nullable Object lane, Runnable task) {
        long nowNanos = System.nanoTime();
        if (nowNanos - prunedAtNanos > FIRST_DELAY_NANOS) {
            prunedAtNanos = nowNanos;
            backOffs.values().removeIf(old -> nowNanos - old.untilNanos() > LONGEST_DELAY_NANOS);
        }
        BackOff last = backOffs.get(key);
        if (running.contains(key) || (last != null && nowNanos - last.untilNanos() < 0)) {
            return;
        }
        long delayNanos = last == null ? FIRST_DELAY_NANOS : Math.min(2 * last.delayNanos(), LONGEST_DELAY_NANOS);
        backOffs.put(key, new BackOff(delayNanos, nowNanos + delayNanos));
        if (lane == null) {
            start(key, task);
        } else if (!threads.isShutdown()) {
            running.add(key);
            Lane own = lanes.computeIfAbsent(lane, unused -> new Lane());
            own.waiting.add(() -> run(key, () -> {
                if (!threads.isShutdown()) {
                    task.run();
                }
            }));
            if (own.workers < LANE_WIDTH) {
                own.workers++;
                threads.execute(() -> work(lane));
            }
        }
    }

    private void work(Object lane) {
        for (Runnable task = next(lane); task != null; task = next(lane)) {
            task.run();
        }
    }

    private synchronized @Nullable Runnable next(Object lane) {
        Lane own = lanes.get(lane);
        Runnable task = own.waiting.poll();
        if (task == null && --own.workers == 0) {
            lanes.remove(lane);
        }
        return task;
    }

    /** Lets the next retry go at once, because its chances have changed. */
    public synchronized void hurry(Object key) {
        backOffs.remove(key);
    }

    /** Waits until no task runs, and returns false if that takes longer than {@code patience}. */
    public synchronized boolean awaitIdle(Duration patience) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        try {
            while (!running.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return running.isEmpty();
    }

    /** Starts no more. Running tasks are not interrupted, which would close the store's file under them. */
    public synchronized void stop() {
        threads.shutdown();
    }

    private void run(Object key, Runnable task) {
        try {
            task.run();
        } catch (Refusal refusal) {
            log.warn("Work on {} is put off: {}", key, refusal.detail());
        } catch (RuntimeException e) {
            log.error("Work on {} failed", key, e);
        } finally {
            synchronized (this) {
                running.remove(key);
                notifyAll();
            }
        }
    }
}
