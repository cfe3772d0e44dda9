package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.defaults.PoolDefaults;
import io.hotblock.caching.shared.SharedCacheHealth.Condition;
import io.hotblock.caching.shared.SharedCacheView.AbsentTenant;
import io.hotblock.caching.shared.SharedCacheView.Tenant;
import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.Totals;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.ETags;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Joins the record of a shared cache with what the engine says of it and of its virtual disks. */
@Component
class SharedCacheViews {
    private final SharedCaches caches;
    private final SharedCacheHealth health;
    private final VirtualDisks virtualDisks;
    private final CacheAccounting accounting;
    private final Engine engine;
    private final LoopPlacement placement;
    private final ETags tags;
    private final SharedCacheSizing sizing;
    private final SharedCacheGrowth growth;
    private final PoolDefaults defaults;

    SharedCacheViews(
            SharedCaches caches,
            SharedCacheHealth health,
            VirtualDisks virtualDisks,
            CacheAccounting accounting,
            Engine engine,
            LoopPlacement placement,
            ETags tags,
            SharedCacheSizing sizing,
            SharedCacheGrowth growth,
            PoolDefaults defaults) {
        this.caches = caches;
        this.health = health;
        this.virtualDisks = virtualDisks;
        this.accounting = accounting;
        this.engine = engine;
        this.placement = placement;
        this.tags = tags;
        this.sizing = sizing;
        this.growth = growth;
        this.defaults = defaults;
    }

    List<SharedCacheView> all() {
        EngineState engineState = placement.thoroughState();
        return caches.all().stream().map(cache -> view(cache, engineState)).toList();
    }

    SharedCacheView of(String name) {
        return view(caches.require(name), placement.thoroughState());
    }

    private SharedCacheView view(SharedCache cache, EngineState engineState) {
        Condition condition = health.of(cache, engineState);
        Map<UUID, Long> cachedBytes = cachedBytes();
        return new SharedCacheView(
                cache.id(),
                cache.name(),
                cache.disks(),
                cache.mirror(),
                cache.sizeBytes(),
                cache.capacityBytes(),
                Optional.ofNullable(engineState.sharedCaches().get(cache.id()))
                        .map(status -> status.capacityBytes() - status.freeBytes())
                        .orElse(0L),
                sizing.whole(cache).orElse(cache).capacityBytes(),
                growth.whyNotGrown(cache).orElse(null),
                Math.max(0, cache.capacityBytes() - accounting.minimumsBytes(cache.id(), null)),
                CacheLimit.countedGb(cache) * CacheLimit.GB,
                condition.state(),
                condition.error(),
                condition.failedDisks(),
                Stream.ofNullable(engineState.sharedCaches().get(cache.id()))
                        .flatMap(status -> status.disks().stream())
                        .filter(DiskStatus::lacksSpace)
                        .map(DiskStatus::id)
                        .toList(),
                defaults.naming(cache.id()).stream().map(Pool::name).toList(),
                virtualDisks.all().stream()
                        .filter(disk -> disk.shares(cache.id()))
                        .map(disk -> tenant(disk, engineState, cachedBytes.getOrDefault(disk.id(), 0L)))
                        .toList(),
                Stream.ofNullable(engineState.sharedCaches().get(cache.id()))
                        .flatMap(status -> status.tenants().stream())
                        .filter(tenant -> virtualDisks.find(tenant.id()).isEmpty())
                        .map(tenant -> new AbsentTenant(tenant.id(), tenant.name(), tenant.heldBytes()))
                        .toList(),
                tags.of(SharedCacheService.settings(cache)));
    }

    private Tenant tenant(VirtualDisk disk, EngineState engineState, long cachedBytes) {
        CacheSettings settings = disk.cache().settings();
        Optional<CacheStatus> status =
                virtualDisks.status(disk.id(), engineState).map(VirtualDiskStatus::cache);
        return new Tenant(
                disk.name(),
                settings.ioType(),
                settings.mode(),
                status.map(CacheStatus::state).orElse(Health.OFFLINE),
                status.map(CacheStatus::capacityBytes).orElse(0L),
                settings.share().minBytes(),
                settings.share().maxBytes(),
                cachedBytes,
                disk.cache().dirtyBytes(status));
    }

    private Map<UUID, Long> cachedBytes() {
        return engine.loops().stream()
                .flatMap(loop -> Stream.of(loop.control(new Command.Totals(), Totals[].class)))
                .collect(Collectors.toMap(Totals::id, Totals::cachedBytes, Math::max));
    }
}
