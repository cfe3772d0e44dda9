package io.hotblock.platform.concurrent;

import io.hotblock.platform.problem.Refusal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * One change at a time to each pool or virtual disk. A lock may be held as long as a disk hangs, so it holds up only
 * work with the same key, and that only for a while. A pool's lock is taken before that of a virtual disk in it.
 */
@Component
public class ObjectLocks {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Map<Object, Thread> holders = new HashMap<>();
    private final Map<Object, String> heldLong = new HashMap<>();

    /** In the order of their coming, so that none runs out of patience while later ones pass. */
    private final Map<Object, Queue<Thread>> waiters = new HashMap<>();

    public <T> T call(Object key, Supplier<T> work) {
        boolean outermost = take(key);
        try {
            return work.get();
        } finally {
            if (outermost) {
                giveBack(key);
            }
        }
    }

    public void run(Object key, Runnable work) {
        call(key, () -> {
            work.run();
            return null;
        });
    }

    public synchronized boolean isTaken(Object key) {
        return holders.containsKey(key);
    }

    /** Says that the present holder, if any, will take long. Others are then refused at once, with {@code why}. */
    public synchronized void markLong(Object key, String why) {
        if (holders.containsKey(key)) {
            heldLong.put(key, why);
            notifyAll();
        }
    }

    private synchronized boolean take(Object key) {
        if (Thread.currentThread().equals(holders.get(key))) {
            return false;
        }
        Queue<Thread> queue = waiters.computeIfAbsent(key, unused -> new ArrayDeque<>());
        queue.add(Thread.currentThread());
        try {
            awaitTurn(key, queue);
            holders.put(key, Thread.currentThread());
            return true;
        } finally {
            queue.remove(Thread.currentThread());
            if (queue.isEmpty()) {
                waiters.remove(key);
            } else {
                notifyAll();
            }
        }
    }

    private synchronized void awaitTurn(Object key, Queue<Thread> queue) {
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        while (holders.containsKey(key) || !Thread.currentThread().equals(queue.peek())) {
            if (heldLong.containsKey(key)) {
                throw Refusal.conflict("busy", heldLong.get(key));
            }
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw busy();
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw busy();
            }
        }
    }

    private synchronized void giveBack(Object key) {
        holders.remove(key);
        heldLong.remove(key);
        notifyAll();
    }

    private static Refusal busy() {
        return Refusal.conflict("busy", "An earlier change is still waiting for its disks. Try again when it ends.");
    }
}
