package io.hotblock.monitoring.health;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** How long a scan rests after a read: long enough to leave nine tenths of the disk's time to hosts that use it. */
final class ScanThrottle {
    private static final int REST_PER_READ = 9;
    private static final long LOOK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long QUIET_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final LongSupplier requests;
    private long seenRequests;
    private long lookedNanos;
    private long usedNanos;
    private boolean gaveWay;

    /** {@code requests} counts what the engine has sent to the disk. */
    ScanThrottle(LongSupplier requests, long nowNanos) {
        this.requests = requests;
        seenRequests = requests.getAsLong();
        lookedNanos = nowNanos;
    }

    long restNanos(long tookNanos, long nowNanos) {
        if (nowNanos - lookedNanos >= LOOK_EVERY_NANOS) {
            lookedNanos = nowNanos;
            long count = requests.getAsLong();
            if (count != seenRequests) {
                seenRequests = count;
                usedNanos = nowNanos;
                gaveWay = true;
            }
        }
        return gaveWay && nowNanos - usedNanos < QUIET_AFTER_NANOS ? REST_PER_READ * tookNanos : 0;
    }

    boolean gaveWay() {
        return gaveWay;
    }
}
