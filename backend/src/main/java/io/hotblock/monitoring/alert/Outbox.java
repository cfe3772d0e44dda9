package io.hotblock.monitoring.alert;

import io.hotblock.platform.concurrent.BackgroundTasks;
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

/** One channel's notifications, sent in order by a thread of its own, so that a dead server holds up no other channel. */
final class Outbox {
    static final int MAX_WAITING = 200;
    static final Duration GIVE_UP_AFTER = Duration.ofDays(1);

    private static final Logger log = LoggerFactory.getLogger(Outbox.class);
    private static final long FIRST_DELAY_SECONDS = 1;
    private static final long LONGEST_DELAY_SECONDS = 300;

    private final String name;
    private final Sender sender;
    private final Consumer<List<Notification>> onChange;
    private final Clock clock;
    private final ScheduledThreadPoolExecutor thread =
            new ScheduledThreadPoolExecutor(1, BackgroundTasks.daemons("outbox-"));
    private final Deque<Notification> waiting = new ArrayDeque<>();
    private @Nullable Future<?> retry;
    private long delaySeconds;
    private @Nullable Instant lastSentAt;
    private @Nullable Instant lastErrorAt;
    private @Nullable String lastError;
    private long dropped;

    interface Sender {
        void send(Notification notification) throws DeliveryFailure;
    }

    /**
     * Since the start.
     *
     * @param lastError null once a later notification has arrived
     * @param dropped notifications that were given up
     */
    @Schema(name = "AlertDelivery")
    record Delivery(
            int waiting,
            long dropped,
            @Nullable Instant lastSentAt,
            @Nullable String lastError,
            @Nullable Instant lastErrorAt) {}

    /** @param onChange is told of each change to what waits, and must not block */
    Outbox(String name, Sender sender, Consumer<List<Notification>> onChange, Clock clock) {
        this.name = name;
        this.sender = sender;
        this.onChange = onChange;
        this.clock = clock;
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    synchronized void add(Notification notification) {
        waiting.add(notification);
        if (waiting.size() > MAX_WAITING) {
            waiting.remove();
            dropped++;
        }
        onChange.accept(List.copyOf(waiting));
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
    void sendNow(Notification notification) throws DeliveryFailure {
        try {
            sender.send(notification);
        } catch (DeliveryFailure e) {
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

    /** Lets a notification that is under way arrive, or it would be sent again after the restart. */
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
        onChange.accept(List.of());
    }

    private synchronized void failed(DeliveryFailure error) {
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
        Notification notification = first();
        if (notification == null) {
            return;
        }
        try {
            sendNow(notification);
            done(notification);
        } catch (DeliveryFailure e) {
            if (e.isPartly()) {
                done(notification);
            } else {
                putOff(notification);
            }
        }
    }

    private synchronized @Nullable Notification first() {
        return waiting.peek();
    }

    private synchronized void done(Notification notification) {
        if (waiting.remove(notification)) {
            onChange.accept(List.copyOf(waiting));
        }
        hurry();
    }

    private synchronized void putOff(Notification notification) {
        if (clock.instant().isAfter(notification.at().plus(GIVE_UP_AFTER))) {
            dropped++;
            done(notification);
            return;
        }
        delaySeconds = Math.min(Math.max(2 * delaySeconds, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS);
        schedule();
    }
}
