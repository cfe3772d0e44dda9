package io.hotblock.alert;

import io.hotblock.upkeep.Chores;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One channel's notices, sent in order by a thread of its own, so that a dead server holds up no other channel. */
final class Outbox {
    static final int MAX_WAITING = 200;
    static final Duration GIVE_UP_AFTER = Duration.ofDays(1);

    private static final Logger log = LoggerFactory.getLogger(Outbox.class);
    private static final long FIRST_DELAY_SECONDS = 1;
    private static final long LONGEST_DELAY_SECONDS = 300;

    private final String name;
    private final Sender sender;
    private final Consumer<List<Notice>> keeper;
    private final Clock clock;
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, Chores.daemons("outbox-"));
    private final Deque<Notice> waiting = new ArrayDeque<>();
    private @Nullable Future<?> retry;
    private long delaySeconds;
    private @Nullable Instant lastSentAt;
    private @Nullable Instant lastErrorAt;
    private @Nullable String lastError;
    private long dropped;

    interface Sender {
        void send(Notice notice) throws Undelivered;
    }

    /**
     * Since the start.
     *
     * @param lastError null once a later notice has arrived
     * @param dropped notices that were given up
     */
    @Schema(name = "AlertDelivery")
    record Delivery(
            int waiting,
            long dropped,
            @Nullable Instant lastSentAt,
            @Nullable String lastError,
            @Nullable Instant lastErrorAt) {}

    /** @param keeper is told of each change to what waits, and must not block */
    Outbox(String name, Sender sender, Consumer<List<Notice>> keeper, Clock clock) {
        this.name = name;
        this.sender = sender;
        this.keeper = keeper;
        this.clock = clock;
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    synchronized void add(Notice notice) {
        waiting.add(notice);
        if (waiting.size() > MAX_WAITING) {
            waiting.remove();
            dropped++;
        }
        keeper.accept(List.copyOf(waiting));
        if (waiting.size() == 1) {
            hurry();
        }
    }

    /** Ends the wait for a retry, because its chances have changed. */
    synchronized void hurry() {
        delaySeconds = 0;
        schedule();
    }

    /** Sends at once and on the caller's thread, with no retry. */
    void sendNow(Notice notice) throws Undelivered {
        try {
            sender.send(notice);
        } catch (Undelivered e) {
            failed(e);
            throw e;
        }
        synchronized (this) {
            lastSentAt = clock.instant();
            lastError = null;
            lastErrorAt = null;
        }
    }

    synchronized Delivery delivery() {
        return new Delivery(waiting.size(), dropped, lastSentAt, lastError, lastErrorAt);
    }

    /** Lets a notice that is under way arrive, or it would be sent again after the restart. */
    void stop(Duration patience) {
        thread.shutdown();
        try {
            thread.awaitTermination(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized void discard() {
        thread.shutdown();
        waiting.clear();
        keeper.accept(List.of());
    }

    private synchronized void failed(Undelivered error) {
        if (!error.getMessage().equals(lastError)) {
            log.warn("Cannot send alerts through the channel {}: {}", name, error.getMessage());
        }
        lastError = error.getMessage();
        lastErrorAt = clock.instant();
    }

    private synchronized void schedule() {
        if (retry != null) {
            retry.cancel(false);
        }
        if (!thread.isShutdown()) {
            retry = thread.schedule(this::sendFirst, delaySeconds, TimeUnit.SECONDS);
        }
    }

    private void sendFirst() {
        Notice notice = first();
        if (notice == null) {
            return;
        }
        try {
            sendNow(notice);
            done(notice);
        } catch (Undelivered e) {
            if (e.isPartly()) {
                done(notice);
            } else {
                putOff(notice);
            }
        }
    }

    private synchronized @Nullable Notice first() {
        return waiting.peek();
    }

    private synchronized void done(Notice notice) {
        if (waiting.remove(notice)) {
            keeper.accept(List.copyOf(waiting));
        }
        hurry();
    }

    private synchronized void putOff(Notice notice) {
        if (clock.instant().isAfter(notice.at().plus(GIVE_UP_AFTER))) {
            dropped++;
            done(notice);
            return;
        }
        delaySeconds = Math.min(Math.max(2 * delaySeconds, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS);
        schedule();
    }
}
