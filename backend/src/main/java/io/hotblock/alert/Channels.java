package io.hotblock.alert;

import io.hotblock.etag.Conditions;
import io.hotblock.problem.Refusal;
import io.hotblock.settings.Names;
import io.hotblock.upkeep.Records;
import jakarta.annotation.PreDestroy;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** The channels that an admin has set, each with its outbox. Passing a notice on never waits for the store. */
@Component
class Channels {
    static final int MAX_CHANNELS = 16;

    private static final Duration STOP_PATIENCE = Duration.ofMillis(500);

    private final Records records;
    private final AlertStore store;
    private final Courier courier;
    private final Clock clock;
    private final Map<String, Outbox> outboxes = new ConcurrentHashMap<>();
    private final Semaphore tests = new Semaphore(4);
    private volatile SortedMap<String, Channel> channels;

    Channels(Records records, AlertStore store, Courier courier, Clock clock) {
        this.records = records;
        this.store = store;
        this.courier = courier;
        this.clock = clock;
        channels = records.read("select settings from alert_channels")
                .query((row, unused) -> JsonMapper.shared()
                        .readValue(row.getString(1), new TypeReference<TreeMap<String, Channel>>() {}))
                .optional()
                .orElseGet(TreeMap::new);
        channels.keySet().forEach(name -> store.unsent(name).forEach(open(name)::add));
    }

    /** By name, with their secrets. */
    SortedMap<String, Channel> all() {
        return new TreeMap<>(channels);
    }

    Channel require(String name) {
        Channel channel = channels.get(name);
        if (channel == null) {
            throw Refusal.notFound("alert channel", name);
        }
        return channel;
    }

    Outbox.Delivery deliveryOf(String name) {
        Outbox outbox = outboxes.get(name);
        return outbox == null ? new Outbox.Delivery(0, 0, null, null, null) : outbox.delivery();
    }

    synchronized void put(String name, Channel asked) {
        if (!name.matches(Names.PATTERN)) {
            throw Refusal.invalid("name", "\"name\" " + Names.MESSAGE + ".");
        }
        SortedMap<String, Channel> next = all();
        next.put(name, ChannelRules.complete(asked, next.get(name)));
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
        SortedMap<String, Channel> next = all();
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
            outbox.sendNow(courier.testNotice());
            outbox.hurry();
        } catch (Undelivered e) {
            throw Refusal.conflict("delivery-failed", e.getMessage());
        } finally {
            tests.release();
        }
    }

    @EventListener
    void on(Notice notice) {
        SortedMap<String, Channel> now = channels;
        outboxes.forEach((name, outbox) -> {
            if (now.containsKey(name) && notice.worst().reaches(now.get(name).leastSeverity())) {
                outbox.add(notice);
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
                        notice -> courier.deliver(require(name), notice),
                        notices -> store.saveUnsent(name, notices),
                        clock));
    }

    private void save(SortedMap<String, Channel> next) {
        records.write(jdbc -> {
            jdbc.sql("delete from alert_channels").update();
            jdbc.sql("insert into alert_channels values (?)")
                    .param(JsonMapper.shared().writeValueAsString(next))
                    .update();
        });
        channels = next;
    }
}
