package io.hotblock.platform.store;

import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs calls that may hang in the kernel, one after another, so that others need not hang with them. */
final class FileThread {
    private final ThreadPoolExecutor executor;
    private final AtomicInteger unended = new AtomicInteger();
    private volatile @Nullable Long busySinceNanos;

    FileThread(String name) {
        executor = new ThreadPoolExecutor(0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> {
            var thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        });
    }

    void start(Runnable call) {
        unended.incrementAndGet();
        executor.execute(() -> {
            busySinceNanos = System.nanoTime();
            try {
                call.run();
            } finally {
                busySinceNanos = null;
                unended.decrementAndGet();
            }
        });
    }

    synchronized void startIfIdle(Runnable call) {
        if (unended.get() == 0) {
            start(call);
        }
    }

    /** With one call. */
    boolean hasBeenBusyFor(Duration time) {
        Long sinceNanos = busySinceNanos;
        return sinceNanos != null && System.nanoTime() - sinceNanos >= time.toNanos();
    }
}
