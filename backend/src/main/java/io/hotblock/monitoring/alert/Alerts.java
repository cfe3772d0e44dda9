package io.hotblock.monitoring.alert;

import io.hotblock.monitoring.alert.AlertStore.Kept;
import io.hotblock.monitoring.alert.Notification.Event;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The active alerts and the newest cleared ones. All are in memory, so they outlast a store that fails. */
@Component
public class Alerts {
    static final int CLEARED_KEPT = 1000;

    /** Things pass through bad states when they are made, changed and opened. */
    private static final Duration RAISE_AFTER = Duration.ofMillis(1500);

    private static final Duration CLEAR_AFTER = Duration.ofSeconds(3);

    private final AlertStore store;
    private final Clock clock;
    private final NavigableMap<Long, Kept> all = new TreeMap<>();
    private final Map<Key, Long> active = new HashMap<>();

    /** Since when a finding has been without its alert, or an alert without its finding. */
    private final Map<Key, Instant> differing = new HashMap<>();

    private record Key(
            String source,
            String kind,
            Subject.Type type,
            @Nullable UUID id) {
        Key(String source, String kind, Subject subject) {
            this(source, kind, subject.type(), subject.id());
        }
    }

    Alerts(AlertStore store, Clock clock) {
        this.store = store;
        this.clock = clock;
        for (Kept kept : store.alerts()) {
            Alert alert = kept.alert();
            all.put(alert.id(), kept);
            if (alert.clearedAt() == null) {
                active.put(new Key(kept.source(), alert.kind(), alert.subject()), alert.id());
            }
        }
    }

    /** Newest first. */
    public synchronized List<Alert> active() {
        return active.values().stream()
                .sorted(Comparator.reverseOrder())
                .map(id -> all.get(id).alert())
                .toList();
    }

    /** Active and cleared ones, newest first. */
    public synchronized List<Alert> all() {
        return all.descendingMap().values().stream().map(Kept::alert).toList();
    }

    /** What a source last found for each of its active alerts, be that before a restart. */
    public synchronized List<Finding> activeOf(AlertSource source) {
        return active.values().stream()
                .map(all::get)
                .filter(kept -> kept.source().equals(nameOf(source)))
                .map(Kept::alert)
                .map(alert ->
                        new Finding(alert.kind(), alert.severity(), alert.subject(), alert.message(), alert.remedy()))
                .toList();
    }

    /** Alerts are stored under it, so a source keeps its class name. */
    static String nameOf(AlertSource source) {
        // A lambda's class has another name at each start.
        return source.getClass().getSimpleName().replaceFirst("\\$\\$.*", "");
    }

    /** Takes all that a source finds now, and returns the news. What it finds on {@code settled} is no passing state. */
    synchronized List<Notification> report(
            String source, List<Finding> findings, boolean mayClear, @Nullable Subject settled) {
        Instant now = clock.instant().truncatedTo(ChronoUnit.MILLIS);
        Map<Key, Finding> found = new LinkedHashMap<>();
        Floods.fold(findings, finding -> isActive(new Key(source, finding.kind(), finding.subject())))
                .forEach(finding -> found.putIfAbsent(new Key(source, finding.kind(), finding.subject()), finding));
        differing.keySet().removeIf(key -> key.source().equals(source) && found.containsKey(key) == isActive(key));

        List<Notification> news = new ArrayList<>();
        found.forEach((key, finding) -> {
            if (isActive(key)) {
                refresh(all.get(active.get(key)), finding, news);
            } else if (hasDiffered(key, finding.subject().isSameAs(settled) ? Duration.ZERO : RAISE_AFTER, now)) {
                long id = all.isEmpty() ? 1 : all.lastKey() + 1;
                active.put(key, id);
                news.add(keep(Event.RAISED, new Kept(source, Alert.of(id, finding, now), finding.severity())));
            }
        });
        for (Key key : List.copyOf(active.keySet())) {
            if (mayClear
                    && key.source().equals(source)
                    && !found.containsKey(key)
                    && hasDiffered(key, CLEAR_AFTER, now)) {
                Kept kept = all.get(active.remove(key));
                news.add(keep(Event.CLEARED, new Kept(source, kept.alert().cleared(now), kept.worst())));
            }
        }
        forgetOldest();
        return news;
    }

    /** Those with active alerts. */
    synchronized Set<String> sources() {
        return Set.copyOf(active.keySet().stream().map(Key::source).toList());
    }

    private boolean isActive(Key key) {
        return active.containsKey(key);
    }

    private boolean hasDiffered(Key key, Duration least, Instant now) {
        // A clock that was set back must not put the change off.
        Duration lasted = Duration.between(differing.computeIfAbsent(key, unused -> now), now)
                .abs();
        return lasted.compareTo(least) >= 0 && differing.remove(key) != null;
    }

    /** A message may change with every report, so that alone is not stored. */
    private void refresh(Kept before, Finding finding, List<Notification> news) {
        Alert alert = Alert.of(before.alert().id(), finding, before.alert().raisedAt());
        if (before.worst().reaches(alert.severity())) {
            all.put(alert.id(), new Kept(before.source(), alert, before.worst()));
        } else {
            news.add(keep(Event.ESCALATED, new Kept(before.source(), alert, alert.severity())));
        }
    }

    private Notification keep(Event event, Kept kept) {
        all.put(kept.alert().id(), kept);
        store.save(kept);
        return new Notification(event, kept.alert(), kept.worst(), clock.instant());
    }

    private void forgetOldest() {
        var oldestFirst = all.values().iterator();
        while (all.size() - active.size() > CLEARED_KEPT) {
            Alert alert = oldestFirst.next().alert();
            if (alert.clearedAt() != null) {
                oldestFirst.remove();
                store.forget(alert.id());
            }
        }
    }
}
