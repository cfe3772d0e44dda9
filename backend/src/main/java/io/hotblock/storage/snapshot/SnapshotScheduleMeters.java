package io.hotblock.storage.snapshot;

import io.hotblock.storage.snapshot.SnapshotScheduler.Standing;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.springframework.stereotype.Component;

/** Publishes how each schedule is doing as {@code hotblock_snapshot_schedule_*} gauges. */
@Component
class SnapshotScheduleMeters {
    private final Map<MultiGauge, ToDoubleFunction<Standing>> gauges;
    private volatile Map<String, Standing> latest = Map.of();

    SnapshotScheduleMeters(MeterRegistry registry, Clock clock) {
        Function<String, MultiGauge> gauge =
                name -> MultiGauge.builder("hotblock.snapshot.schedule." + name).register(registry);
        gauges = Map.of(
                gauge.apply("taken.seconds"),
                now -> now.lastAt() == null ? Double.NaN : now.lastAt().getEpochSecond(),
                gauge.apply("late.seconds"),
                now -> now.dueSince() == null
                        ? 0
                        : Math.max(
                                0,
                                Duration.between(now.dueSince(), clock.instant())
                                        .toSeconds()),
                gauge.apply("failing"),
                now -> now.failure() == null ? 0 : 1);
    }

    /** By the virtual disks' names. */
    void publish(Map<String, Standing> standings) {
        Set<String> before = latest.keySet();
        latest = standings;
        if (!before.equals(standings.keySet())) {
            gauges.forEach((gauge, figure) -> gauge.register(standings.keySet().stream()
                    .<MultiGauge.Row<?>>map(name ->
                            MultiGauge.Row.of(Tags.of("virtual_disk", name), this, meters -> meters.read(name, figure)))
                    .toList()));
        }
    }

    private double read(String name, ToDoubleFunction<Standing> figure) {
        Standing standing = latest.get(name);
        return standing == null ? Double.NaN : figure.applyAsDouble(standing);
    }
}
