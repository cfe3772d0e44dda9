package io.hotblock.appliance.replication;

import io.hotblock.appliance.transfer.Chunk;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a run to its rate, and does all its waiting, so that it can always be cancelled. */
final class Pace {
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int STEP_BYTES = 16 << 10;
    private static final int CHUNKS_PER_SECOND = 4;

    private final Supplier<@Nullable Long> bytesPerSecond;
    private final BooleanSupplier cancelled;
    private long dueNanos = System.nanoTime();

    Pace(Supplier<@Nullable Long> bytesPerSecond, BooleanSupplier cancelled) {
        this.bytesPerSecond = bytesPerSecond;
        this.cancelled = cancelled;
    }

    /** A slow link gets small chunks, so that no burst fills it. */
    int chunkBytes() {
        Long rate = bytesPerSecond.get();
        long steps = rate == null ? Long.MAX_VALUE : Math.max(1, rate / CHUNKS_PER_SECOND / STEP_BYTES);
        return (int) Math.min(steps, Chunk.MAX_DATA_BYTES / STEP_BYTES) * STEP_BYTES;
    }

    /** Returns when so many more may be sent. Time that went unused is not made up for. */
    void awaitTurn(int bytes) {
        rest(Duration.ofNanos(dueNanos - System.nanoTime()));
        Long rate = bytesPerSecond.get();
        dueNanos = System.nanoTime() + (rate == null ? 0 : TimeUnit.SECONDS.toNanos(bytes) / rate);
    }

    void rest(Duration time) {
        long endNanos = System.nanoTime() + time.toNanos();
        while (!cancelled.getAsBoolean()) {
            long leftNanos = endNanos - System.nanoTime();
            if (leftNanos <= 0) {
                return;
            }
            LockSupport.parkNanos(Math.min(leftNanos, LOOK_NANOS));
        }
        throw new CancellationException();
    }
}
