package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.defaults.PoolDefaults;
import io.hotblock.caching.shared.SharedCacheHealth.Condition;
import io.hotblock.caching.shared.SharedCacheView.AbsentTenant;
import io.hotblock.caching.shared.SharedCacheView.Tenant;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.ETags;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Joins the record of a shared cache with what the engine says of it and of its virtual disks. */
@Component
class SharedCacheViews {
    private final SharedCaches caches;
    private final SharedCacheHealth health;
    private final VirtualDisks virtualDisks;
    private final CacheAccounting accounting;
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
            LoopPlacement placement,
            ETags tags,
            SharedCacheSizing sizing,
            SharedCacheGrowth growth,
            PoolDefaults defaults) {
        this.caches = caches;
        this.health = health;
        this.virtualDisks = virtualDisks;
        this.accounting = accounting;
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
        Optional<SharedCacheStatus> open =
                Optional.ofNullable(engineState.sharedCaches().get(cache.id()));
        return new SharedCacheView(
                cache.id(),
                cache.name(),
                cache.disks(),
                cache.mirror(),
                cache.sizeBytes(),
                cache.capacityBytes(),
                open.map(SharedCacheStatus::usedBytes).orElse(0L),
                open.map(SharedCacheStatus::originBytes).orElse(0L),
                sizing.whole(cache).orElse(cache).capacityBytes(),
                growth.whyNotGrown(cache).orElse(null),
                Math.max(0, cache.capacityBytes() - accounting.minimumsBytes(cache.id(), null)),
                CacheLimit.countedGb(cache) * CacheLimit.GB,
                condition.state(),
                condition.error(),
                condition.failedDisks(),
                open.stream()
                        .flatMap(status -> status.disks().stream())
                        .filter(DiskStatus::lacksSpace)
                        .map(DiskStatus::id)
                        .toList(),
                defaults.naming(cache.id()).stream().map(Pool::name).toList(),
                virtualDisks.all().stream()
                        .filter(disk -> disk.shares(cache.id()))
                        .map(disk -> tenant(disk, engineState))
                        .toList(),
                open.stream()
                        .flatMap(status -> status.tenants().stream())
                        .filter(tenant -> virtualDisks.find(tenant.id()).isEmpty())
                        .map(tenant -> new AbsentTenant(tenant.id(), tenant.name(), tenant.heldBytes()))
                        .toList(),
                tags.of(SharedCacheService.settings(cache)));
    }

    private Tenant tenant(VirtualDisk disk, EngineState engineState) {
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
                status.map(CacheStatus::cachedBytes).orElse(0L),
                disk.cache().dirtyBytes(status));
    }
}
