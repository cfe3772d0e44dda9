package io.hotblock.web.admission;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets few of the web server's threads compute at a time. The kernel shares the cores among runnable threads, so a
 * hundred of these would leave an event loop a hundredth. Callers' addresses take turns.
 *
 * <p>A thread that waits for something does not count. Nor does one whose turn has lasted long, since Java calls a
 * thread runnable that hangs in a system call.
 */
final class CpuThrottle {
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** Nothing tells that a thread has begun to wait, so the first in line looks this often. */
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final int atOnce = Math.max(2, Runtime.getRuntime().availableProcessors() / 4);
    private final Map<Thread, Long> startNanos = new HashMap<>();
    /** The address whose turn is next comes first. */
    private final Map<Object, Deque<Thread>> lines = new LinkedHashMap<>();

    /** Begins a turn, in place of any that this thread has. */
    void enter(Object address) {
        Thread self = Thread.currentThread();
        synchronized (this) {
            startNanos.remove(self);
            lines.computeIfAbsent(address, unused -> new ArrayDeque<>()).addLast(self);
        }
        for (long nanos = tryEnter(self, address); nanos > 0; nanos = tryEnter(self, address)) {
            LockSupport.parkNanos(this, nanos);
        }
    }

    synchronized void leave() {
        startNanos.remove(Thread.currentThread());
        LockSupport.unpark(first());
    }

    /** Returns how long to wait before the next try, or 0 once the turn has begun. */
    private synchronized long tryEnter(Thread self, Object address) {
        if (!self.equals(first())) {
            return Long.MAX_VALUE;
        }
        long nowNanos = System.nanoTime();
        startNanos.values().removeIf(start -> nowNanos - start > TURN_NANOS);
        if (startNanos.keySet().stream().filter(CpuThrottle::computes).count() >= atOnce) {
            return LOOK_NANOS;
        }
        Deque<Thread> line = lines.remove(address);
        startNanos.put(line.removeFirst(), nowNanos);
        if (!line.isEmpty()) {
            lines.put(address, line);
        }
        LockSupport.unpark(first());
        return 0;
    }

    private @Nullable Thread first() {
        return lines.isEmpty() ? null : lines.values().iterator().next().peekFirst();
    }

    /** One that is blocked on a monitor, such as this one, is about to go on. */
    static boolean computes(Thread thread) {
        Thread.State state = thread.getState();
        return state == Thread.State.RUNNABLE || state == Thread.State.BLOCKED;
    }
}
