package io.hotblock.monitoring.health;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Publishes each disk's health as {@code hotblock_disk_*} gauges. A figure that is unknown has no series. */
@Component
class HealthMeters {
    private static final Map<String, Function<HealthView, Number>> FIGURES = Map.ofEntries(
            Map.entry("smart.known", view -> view.reason() == null ? 1 : 0),
            Map.entry("smart.read.seconds", view -> seconds(view.readAt())),
            Map.entry("smart.failing", smart(reading -> reading.failures().isEmpty() ? 0 : 1)),
            Map.entry("health.concerns", view -> view.concerns().size()),
            Map.entry(
                    "temperature.celsius",
                    view -> view.reason() == null
                            ? smart(SmartReading::temperatureCelsius).apply(view)
                            : null),
            Map.entry("temperature.limit.celsius", smart(SmartReading::temperatureLimitCelsius)),
            Map.entry(
                    "power.on.seconds",
                    smart(reading -> reading.powerOnHours() == null ? null : reading.powerOnHours() * 3600.0)),
            Map.entry("reallocated.sectors", smart(SmartReading::reallocatedSectors)),
            Map.entry("pending.sectors", smart(SmartReading::pendingSectors)),
            Map.entry("uncorrectable.errors", smart(SmartReading::uncorrectableErrors)),
            Map.entry("interface.errors", smart(SmartReading::interfaceErrors)),
            Map.entry("write.cache.enabled", smart(reading -> flag(reading.writeCache()))),
            Map.entry("lifetime.written.bytes", smart(SmartReading::writtenBytes)),
            Map.entry("write.amplification", smart(SmartReading::writeAmplification)),
            Map.entry("wear.percent", endurance(Endurance::usedPercent)),
            Map.entry("drive.writes.per.day", endurance(Endurance::driveWritesPerDay)),
            Map.entry("rated.drive.writes.per.day", endurance(Endurance::ratedDriveWritesPerDay)),
            Map.entry("wears.out.seconds", endurance(endurance -> seconds(endurance.wearsOutAt()))));

    private final Map<String, MultiGauge> gauges = new HashMap<>();
    private volatile Map<Tags, HealthView> latest = Map.of();
    private List<HealthView> published = List.of();

    HealthMeters(MeterRegistry registry) {
        FIGURES.keySet()
                .forEach(figure -> gauges.put(
                        figure, MultiGauge.builder("hotblock.disk." + figure).register(registry)));
    }

    void publish(List<HealthView> views) {
        if (views.equals(published)) {
            return;
        }
        published = views;
        latest = views.stream()
                .collect(Collectors.toMap(
                        view -> Tags.of("disk", view.path(), "id", view.disk().toString()), view -> view));
        gauges.forEach((figure, gauge) -> gauge.register(latest.keySet().stream()
                .filter(disk -> !Double.isNaN(read(disk, figure)))
                .<MultiGauge.Row<?>>map(disk -> MultiGauge.Row.of(disk, this, meters -> meters.read(disk, figure)))
                .toList()));
    }

    private double read(Tags disk, String figure) {
        return Optional.ofNullable(latest.get(disk))
                .map(FIGURES.get(figure))
                .map(Number::doubleValue)
                .orElse(Double.NaN);
    }

    private static Function<HealthView, Number> smart(Function<SmartReading, Number> figure) {
        return view -> view.smart() == null ? null : figure.apply(view.smart());
    }

    private static Function<HealthView, Number> endurance(Function<Endurance, Number> figure) {
        return view -> view.endurance() == null ? null : figure.apply(view.endurance());
    }

    private static Number seconds(Instant instant) {
        return instant == null ? null : instant.getEpochSecond();
    }

    private static Number flag(Boolean on) {
        return Optional.ofNullable(on).map(set -> set ? 1 : 0).orElse(null);
    }
}
