package io.hotblock.platform.store;

import io.hotblock.platform.concurrent.BackgroundTasks;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * Stores records whose owner must neither wait for the store nor fail with it. They are written at once, on another
 * thread, and while that fails they wait in memory.
 */
public final class WriteBehind implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(WriteBehind.class);
    private static final int MAX_WAITING = 5000;
    private static final int RETRY_SECONDS = 5;

    private final String what;
    private final ConfigTables tables;
    private final ScheduledThreadPoolExecutor thread;
    private final Map<Object, Consumer<JdbcClient>> waiting = new LinkedHashMap<>();
    private boolean scheduled;
    private boolean failing;
    /** These count changes: all that were put, and those that have had their first attempt. */
    private long putCount;

    private long attemptedCount;

    /** @param what completes "Cannot store …" */
    public WriteBehind(String what, ConfigTables tables) {
        this.what = what;
        this.tables = tables;
        thread = new ScheduledThreadPoolExecutor(1, BackgroundTasks.daemons("write-behind-"));
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Replaces a waiting change with the same key. A change may run twice. When too many wait, the oldest is lost. */
    public synchronized void put(Object key, Consumer<JdbcClient> change) {
        waiting.put(key, change);
        putCount++;
        if (waiting.size() > MAX_WAITING) {
            waiting.remove(waiting.keySet().iterator().next());
        }
        if (!scheduled) {
            schedule(0);
        }
    }

    /** Waits until what has been put is stored, or has failed to be. While the store fails, it does not wait. */
    public synchronized void awaitAttempt() {
        long wanted = putCount;
        try {
            while (attemptedCount < wanted && !failing && !thread.isShutdown()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Makes a last attempt. */
    @Override
    public void close() {
        synchronized (this) {
            if (!thread.isShutdown()) {
                schedule(0);
                thread.shutdown();
            }
        }
        try {
            thread.awaitTermination(RETRY_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void schedule(int seconds) {
        scheduled = true;
        if (!thread.isShutdown()) {
            var unused = thread.schedule(this::write, seconds, TimeUnit.SECONDS);
        }
    }

    private void write() {
        Map<Object, Consumer<JdbcClient>> batch;
        long count;
        synchronized (this) {
            batch = new LinkedHashMap<>(waiting);
            count = putCount;
            scheduled = false;
        }
        try {
            if (!batch.isEmpty()) {
                tables.write(jdbc -> batch.values().forEach(change -> change.accept(jdbc)));
            }
            stored(batch, count);
        } catch (RuntimeException e) {
            failed(e);
        }
    }

    private synchronized void stored(Map<Object, Consumer<JdbcClient>> batch, long count) {
        batch.forEach(waiting::remove);
        failing = false;
        attemptedCount = count;
        notifyAll();
    }

    private synchronized void failed(RuntimeException error) {
        if (!failing) {
            log.warn("Cannot store {} for now, and will keep trying: {}", what, error.toString());
        }
        failing = true;
        notifyAll();
        if (!scheduled) {
            schedule(RETRY_SECONDS);
        }
    }
}
