package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Health;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Publishes each pool's state as {@code hotblock_pool_*} gauges. A figure that is unknown or does not apply is NaN. */
@Component
class PoolMeters {
    private static final Map<String, Function<PoolView, Number>> FIGURES = Map.ofEntries(
            Map.entry("serving", pool -> pool.state() == Health.OFFLINE ? 0 : 1),
            Map.entry("capacity.bytes", PoolView::capacityBytes),
            Map.entry("free.bytes", PoolView::freeBytes),
            Map.entry("used.bytes", PoolView::usedBytes),
            Map.entry("provisioned.bytes", PoolView::provisionedBytes),
            Map.entry("snapshot.bytes", PoolView::snapshotBytes),
            Map.entry("retired.bytes", PoolView::retiredBytes),
            Map.entry("overcommitted", pool -> pool.overcommitted() ? 1 : 0),
            Map.entry(
                    "full.in.seconds",
                    pool -> Optional.ofNullable(pool.daysUntilFull())
                            .map(days -> days * 86_400.0)
                            .orElse(null)),
            Map.entry("groups", pool -> pool.groups().size()),
            Map.entry(
                    "removal.progress",
                    pool -> pool.groups().stream()
                            .map(PoolView.Group::removalProgress)
                            .filter(Objects::nonNull)
                            .findAny()
                            .orElse(null)),
            Map.entry("checksum.coverage", PoolView::checksumCoverage),
            Map.entry(
                    "checksum.errors",
                    pool -> pool.members().stream()
                            .mapToLong(PoolView.Member::checksumErrors)
                            .sum()),
            Map.entry("repaired.metadata.pages", PoolView::repairedMetadataPages),
            Map.entry("awaiting.default.cache", PoolView::awaitingDefaultCache),
            Map.entry("spare.failures", PoolView::spareFailures),
            Map.entry("spares", pool -> pool.spares().size()),
            Map.entry(
                    "members.out",
                    pool -> pool.members().stream()
                            .filter(member -> member.state().isOut())
                            .count()),
            Map.entry("lost.bytes", PoolView::lostBytes),
            Map.entry("undecided.bytes", PoolView::undecidedBytes),
            Map.entry("repaired.bytes", PoolView::repairedBytes),
            Map.entry(
                    "rebuild.progress",
                    pool -> pool.rebuild() == null ? null : pool.rebuild().progress()),
            Map.entry("scrub.progress", pool -> pool.scrub().progress()),
            Map.entry("scrub.ended.seconds", ofLastScrub(last -> last.endedAt().getEpochSecond())),
            Map.entry("scrub.mismatched.bytes", ofLastScrub(ScrubSchedule.Result::mismatchedBytes)),
            Map.entry("scrub.lost.bytes", ofLastScrub(ScrubSchedule.Result::lostBytes)));

    private final Map<String, MultiGauge> gauges = new HashMap<>();
    private volatile Map<String, PoolView> latest = Map.of();

    PoolMeters(MeterRegistry registry) {
        FIGURES.keySet()
                .forEach(figure -> gauges.put(
                        figure, MultiGauge.builder("hotblock.pool." + figure).register(registry)));
    }

    void publish(List<PoolView> pools) {
        Set<String> before = latest.keySet();
        latest = pools.stream().collect(Collectors.toMap(PoolView::name, pool -> pool));
        if (!before.equals(latest.keySet())) {
            gauges.forEach((figure, gauge) -> gauge.register(latest.keySet().stream()
                    .<MultiGauge.Row<?>>map(
                            name -> MultiGauge.Row.of(Tags.of("pool", name), this, meters -> meters.read(name, figure)))
                    .toList()));
        }
    }

    private double read(String pool, String figure) {
        return Optional.ofNullable(latest.get(pool))
                .map(FIGURES.get(figure))
                .map(Number::doubleValue)
                .orElse(Double.NaN);
    }

    private static Function<PoolView, Number> ofLastScrub(Function<ScrubSchedule.Result, Number> figure) {
        return pool -> Optional.ofNullable(pool.scrub().last()).map(figure).orElse(null);
    }
}
