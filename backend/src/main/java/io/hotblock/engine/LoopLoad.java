package io.hotblock.engine;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** How busy one loop is, and whether the machine has a core to spare for it. Only that loop's thread changes it. */
final class LoopLoad {
    private static final long WINDOW_NANOS = 4_000_000;
    private static final long POLL_NANOS = 300_000;
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    /** Shares of its time that a loop works. Help lowers that, so it stays busy until the second. */
    private static final double BUSY_FROM = 0.6;

    private static final double BUSY_UNTIL = 0.25;

    /** Those of the whole process. */
    private static final List<LoopLoad> ALL = new CopyOnWriteArrayList<>();

    /** It has one writer, so it needs no atomic addition. */
    private final AtomicLong busyNanos = new AtomicLong();

    private volatile long busyUntilNanos = System.nanoTime();
    private long windowStartNanos = busyUntilNanos;
    private long workedAtNanos = busyUntilNanos;
    private long workNanos;
    private boolean hasSpareCore;

    void join() {
        ALL.add(this);
    }

    void leave() {
        ALL.remove(this);
    }

    /** For every round that was more than a poll. */
    void addBusy(long nanos) {
        busyNanos.setOpaque(busyNanos.getPlain() + nanos);
    }

    long busyNanos() {
        return busyNanos.getOpaque();
    }

    /** For a round that has completed requests. */
    void worked(long fromNanos, long toNanos) {
        workNanos += toNanos - fromNanos;
        workedAtNanos = toNanos;
        long windowNanos = toNanos - windowStartNanos;
        if (windowNanos < WINDOW_NANOS) {
            return;
        }
        boolean busy = workNanos >= windowNanos * (isBusy(toNanos) ? BUSY_UNTIL : BUSY_FROM);
        busyUntilNanos = busy ? toNanos + 2 * WINDOW_NANOS : toNanos;
        int busyLoops = 0;
        for (LoopLoad loop : ALL) {
            busyLoops += loop.isBusy(toNanos) ? 1 : 0;
        }
        hasSpareCore = 2 * busyLoops <= CORES;
        windowStartNanos = toNanos;
        workNanos = 0;
    }

    boolean wantsHelp(long nowNanos) {
        return hasSpareCore && isBusy(nowNanos);
    }

    /** A loop that slept now would find its host or its helper on its core when it woke. */
    boolean keepsItsCore(long nowNanos) {
        return nowNanos - workedAtNanos < POLL_NANOS && wantsHelp(nowNanos);
    }

    private boolean isBusy(long nowNanos) {
        return busyUntilNanos - nowNanos > 0;
    }
}
