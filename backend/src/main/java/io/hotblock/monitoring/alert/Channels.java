package io.hotblock.monitoring.alert;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.web.etag.Conditions;
import jakarta.annotation.PreDestroy;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** The channels that an admin has set, each with its outbox. Passing a notification on never waits for the store. */
@Component
class Channels {
    static final int MAX_CHANNELS = 16;

    private static final Duration STOP_PATIENCE = Duration.ofMillis(500);

    private final ConfigTables tables;
    private final AlertStore store;
    private final NotificationSender sender;
    private final Clock clock;
    private final Map<String, Outbox> outboxes = new ConcurrentHashMap<>();
    private final Semaphore tests = new Semaphore(4);
    private volatile SortedMap<String, Identified> channels;

    /** @param id tells it from an earlier channel of its name; null if it is older than ids */
    record Identified(@Nullable UUID id, Channel settings) {}

    Channels(ConfigTables tables, AlertStore store, NotificationSender sender, Clock clock) {
        this.tables = tables;
        this.store = store;
        this.sender = sender;
        this.clock = clock;
        channels = tables.read("select settings, ids from alert_channels")
                .query((row, unused) -> parse(row.getString(1), row.getString(2)))
                .optional()
                .orElseGet(TreeMap::new);
        channels.keySet().forEach(name -> store.unsent(name).forEach(open(name)::add));
    }

    /** By name, with their secrets. */
    SortedMap<String, Channel> all() {
        return mapValues(channels, Identified::settings);
    }

    SortedMap<String, Identified> identified() {
        return new TreeMap<>(channels);
    }

    Identified require(String name) {
        Identified channel = channels.get(name);
        if (channel == null) {
            throw Refusal.notFound("alert channel", name);
        }
        return channel;
    }

    Outbox.Delivery deliveryOf(String name) {
        Outbox outbox = outboxes.get(name);
        return outbox == null ? new Outbox.Delivery(0, 0, null, null, null) : outbox.delivery();
    }

    /** Secrets that are left out may stay. */
    synchronized void put(String name, Channel asked) {
        set(name, ChannelRules.complete(name, asked, all().get(name)));
    }

    /** A backup has all its secrets, so none stays that it lacks. */
    synchronized void restore(String name, Channel saved) {
        set(name, ChannelRules.complete(name, saved, null));
    }

    private void set(String name, Channel settings) {
        SortedMap<String, Identified> next = identified();
        next.put(name, new Identified(next.containsKey(name) ? next.get(name).id() : UUID.randomUUID(), settings));
        if (next.size() > MAX_CHANNELS) {
            throw Refusal.conflict(
                    "too-many-channels", "There can be %d alert channels. Delete one first.".formatted(MAX_CHANNELS));
        }
        save(next);
        open(name).hurry();
    }

    /** No other change comes between the check and {@code change}. The ETag covers the whole channel. */
    synchronized <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        conditions.require("Alert channel \"%s\"".formatted(name), channels.get(name));
        return change.get();
    }

    synchronized void delete(String name) {
        require(name);
        SortedMap<String, Identified> next = identified();
        next.remove(name);
        save(next);
        outboxes.remove(name).discard();
    }

    void test(String name) {
        Outbox outbox = outboxes.get(name);
        if (outbox == null) {
            throw Refusal.notFound("alert channel", name);
        } else if (!tests.tryAcquire()) {
            throw new Refusal(HttpStatus.TOO_MANY_REQUESTS, "too-many-tests", "Wait for the tests that are under way.");
        }
        try {
            outbox.sendNow(sender.testNotification());
            outbox.hurry();
        } catch (DeliveryFailure e) {
            throw Refusal.conflict(
                    "delivery-failed", "The test of channel \"%s\" failed. %s".formatted(name, e.getMessage()));
        } finally {
            tests.release();
        }
    }

    @EventListener
    void on(Notification notification) {
        SortedMap<String, Identified> now = channels;
        outboxes.forEach((name, outbox) -> {
            Identified channel = now.get(name);
            if (channel != null
                    && notification.worst().reaches(channel.settings().leastSeverity())
                    && !notification.alert().subject().isChannel(name)) {
                outbox.add(notification);
            }
        });
    }

    @PreDestroy
    void stop() {
        outboxes.values().forEach(outbox -> outbox.stop(STOP_PATIENCE));
    }

    private Outbox open(String name) {
        return outboxes.computeIfAbsent(
                name,
                unused -> new Outbox(
                        name,
                        notification -> sender.deliver(require(name).settings(), notification),
                        notifications -> store.saveUnsent(name, notifications),
                        clock));
    }

    private void save(SortedMap<String, Identified> next) {
        tables.write(jdbc -> {
            jdbc.sql("delete from alert_channels").update();
            jdbc.sql("insert into alert_channels (settings, ids) values (?, ?)")
                    .param(JsonMapper.shared().writeValueAsString(mapValues(next, Identified::settings)))
                    .param(JsonMapper.shared().writeValueAsString(mapValues(next, Identified::id)))
                    .update();
        });
        channels = next;
    }

    private static SortedMap<String, Identified> parse(String settingsJson, String idsJson) {
        Map<String, UUID> ids = JsonMapper.shared().readValue(idsJson, new TypeReference<>() {});
        Map<String, Channel> settings = JsonMapper.shared().readValue(settingsJson, new TypeReference<>() {});
        SortedMap<String, Identified> parsed = new TreeMap<>();
        settings.forEach((name, channel) -> parsed.put(name, new Identified(ids.get(name), channel)));
        return parsed;
    }

    private static <T> SortedMap<String, T> mapValues(Map<String, Identified> all, Function<Identified, T> part) {
        SortedMap<String, T> parts = new TreeMap<>();
        all.forEach((name, channel) -> parts.put(name, part.apply(channel)));
        return parts;
    }
}
