package io.hotblock.monitoring.alert;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.storage.disk.DiskView;
import io.hotblock.storage.disk.Disks;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/**
 * Asks each source for its findings, and publishes the {@link Notification}s that follow. It runs only between the start and
 * the stop, during which everything is offline.
 */
@Component
class AlertWatch {
    private static final Logger log = LoggerFactory.getLogger(AlertWatch.class);
    private static final int EVERY_SECONDS = 2;

    private final Alerts alerts;
    private final Disks disks;
    private final LoopPlacement placement;
    private final BackgroundTasks background;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final Set<String> failing = ConcurrentHashMap.newKeySet();
    private final Set<String> busy = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(BackgroundTasks.daemons("alerts-"));

    private volatile @Nullable Instant started;

    private record Look(String source) {}

    AlertWatch(
            Alerts alerts,
            Disks disks,
            LoopPlacement placement,
            BackgroundTasks background,
            Clock clock,
            ApplicationEventPublisher events) {
        this.alerts = alerts;
        this.disks = disks;
        this.placement = placement;
        this.background = background;
        this.clock = clock;
        this.events = events;
    }

    @EventListener
    void start(ApplicationReadyEvent ready) {
        Map<String, AlertSource> sources =
                ready.getApplicationContext().getBeansOfType(AlertSource.class).values().stream()
                        .collect(Collectors.toMap(Alerts::nameOf, source -> source));
        // What a source of another version left behind would otherwise never clear.
        alerts.sources().forEach(name -> sources.putIfAbsent(name, List::of));
        started = clock.instant();
        var unused = timer.scheduleWithFixedDelay(() -> askAll(sources), 0, EVERY_SECONDS, TimeUnit.SECONDS);
    }

    /** Waking a thread for each would cost an idle appliance more than the looks do. */
    private void askAll(Map<String, AlertSource> sources) {
        if (!background.start(this, () -> sources.forEach(this::askUnlessBusy))) {
            // The last round hangs at some source, which must not hide the others.
            sources.forEach((name, source) -> background.start(new Look(name), () -> askUnlessBusy(name, source)));
        }
    }

    private void askUnlessBusy(String name, AlertSource source) {
        if (busy.add(name)) {
            try {
                ask(name, source, null);
            } finally {
                busy.remove(name);
            }
        }
    }

    @EventListener(ContextClosedEvent.class)
    void stop() {
        timer.shutdown();
    }

    @EventListener
    void on(AlertSource.Changed event) {
        if (started != null) {
            ask(Alerts.nameOf(event.source()), event.source(), event.subject());
        }
    }

    /** One look at a time, so that an older one cannot undo a newer. */
    private void ask(String name, AlertSource source, @Nullable Subject settled) {
        synchronized (source) {
            look(name, source, settled);
        }
    }

    private void look(String name, AlertSource source, @Nullable Subject settled) {
        try {
            Supplier<EngineState> engineState = SingletonSupplier.of(placement::recentState);
            List<Finding> findings = source.findings().stream()
                    .map(finding -> withHardware(finding, engineState))
                    .toList();
            boolean warm = !clock.instant().isBefore(started.plus(source.warmUp()));
            if (!timer.isShutdown()) {
                alerts.report(name, findings, warm, settled).forEach(this::announce);
            }
            failing.remove(name);
        } catch (RuntimeException e) {
            if (failing.add(name) && !timer.isShutdown()) {
                log.error("Cannot look for alerts with {}", name, e);
            }
        }
    }

    private Finding withHardware(Finding finding, Supplier<EngineState> engineState) {
        Subject subject = finding.subject();
        if (subject.type() != Subject.Type.DISK) {
            return finding;
        }
        return disks.find(subject.id())
                .map(disk -> disks.view(disk, engineState.get()))
                .map(AlertWatch::subjectOf)
                .map(disk -> new Finding(finding.kind(), finding.severity(), disk, finding.message(), finding.remedy()))
                .orElse(finding);
    }

    private static Subject subjectOf(DiskView disk) {
        return new Subject(Subject.Type.DISK, disk.id(), disk.path(), disk.model(), disk.serial(), disk.bay());
    }

    private void announce(Notification notification) {
        Alert alert = notification.alert();
        if (notification.event() == Notification.Event.CLEARED) {
            log.info(
                    "Alert {} ({}) on {} has cleared.",
                    alert.id(),
                    alert.kind(),
                    alert.subject().name());
        } else {
            log.warn(
                    "Alert {} ({}, {}): {}",
                    alert.id(),
                    alert.kind(),
                    alert.severity().word(),
                    alert.message());
        }
        events.publishEvent(notification);
    }
}
