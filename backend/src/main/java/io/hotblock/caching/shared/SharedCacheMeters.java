package io.hotblock.caching.shared;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Publishes each shared cache's state as {@code hotblock_shared_cache_*} gauges, which are NaN while it is not open. */
@Component
class SharedCacheMeters {
    private static final Map<String, ToLongFunction<SharedCacheStatus>> FIGURES = Map.of(
            "capacity.bytes",
            SharedCacheStatus::capacityBytes,
            "used.bytes",
            SharedCacheStatus::usedBytes,
            "origin.bytes",
            SharedCacheStatus::originBytes,
            "virtual.disks",
            status -> status.tenants().size(),
            "mirrored",
            status -> status.mirror() ? 1 : 0);

    private final SharedCaches caches;
    private final Map<String, MultiGauge> gauges = new HashMap<>();
    private Map<String, UUID> published = Map.of();
    private volatile Map<UUID, SharedCacheStatus> latest = Map.of();

    SharedCacheMeters(SharedCaches caches, MeterRegistry registry) {
        this.caches = caches;
        FIGURES.keySet()
                .forEach(figure -> gauges.put(
                        figure,
                        MultiGauge.builder("hotblock.shared.cache." + figure).register(registry)));
    }

    synchronized void publish(EngineState engineState) {
        latest = engineState.sharedCaches();
        Map<String, UUID> ids = caches.all().stream().collect(Collectors.toMap(SharedCache::name, SharedCache::id));
        if (!ids.equals(published)) {
            published = ids;
            gauges.forEach((figure, gauge) -> gauge.register(ids.keySet().stream()
                    .<MultiGauge.Row<?>>map(name ->
                            MultiGauge.Row.of(Tags.of("shared_cache", name), this, meters -> meters.read(name, figure)))
                    .toList()));
        }
    }

    private double read(String name, String figure) {
        return caches.find(name)
                .map(cache -> latest.get(cache.id()))
                .filter(SharedCacheStatus::hasLabels)
                .map(status -> (double) FIGURES.get(figure).applyAsLong(status))
                .orElse(Double.NaN);
    }
}
