package io.hotblock.cache;

import io.hotblock.cache.SharedCacheView.AbsentTenant;
import io.hotblock.cache.SharedCacheView.Tenant;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Command;
import io.hotblock.engine.Health;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.etag.ETags;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheHealth;
import io.hotblock.sharedcache.SharedCacheHealth.Condition;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Joins the record of a shared cache with what the engine says of it and of its virtual disks. */
@Component
class SharedCacheViews {
    private final SharedCaches caches;
    private final SharedCacheHealth health;
    private final VirtualDisks virtualDisks;
    private final Ledger ledger;
    private final Placement placement;
    private final ETags tags;

    SharedCacheViews(
            SharedCaches caches,
            SharedCacheHealth health,
            VirtualDisks virtualDisks,
            Ledger ledger,
            Placement placement,
            ETags tags) {
        this.caches = caches;
        this.health = health;
        this.virtualDisks = virtualDisks;
        this.ledger = ledger;
        this.placement = placement;
        this.tags = tags;
    }

    List<SharedCacheView> all() {
        Snapshot snapshot = placement.snapshot();
        return caches.all().stream().map(cache -> view(cache, snapshot)).toList();
    }

    SharedCacheView of(String name) {
        return view(caches.require(name), placement.snapshot());
    }

    private SharedCacheView view(SharedCache cache, Snapshot snapshot) {
        Condition condition = health.of(cache, snapshot);
        return new SharedCacheView(
                cache.id(),
                cache.name(),
                cache.disks(),
                cache.mirror(),
                cache.sizeBytes(),
                cache.capacityBytes(),
                Math.max(0, cache.capacityBytes() - ledger.minimumsBytes(cache.id(), null)),
                CacheLimit.countedGb(cache) * CacheLimit.GB,
                condition.state(),
                condition.error(),
                condition.failedDisks(),
                Stream.ofNullable(snapshot.sharedCaches().get(cache.id()))
                        .flatMap(status -> status.disks().stream())
                        .filter(DiskStatus::lacksSpace)
                        .map(DiskStatus::id)
                        .toList(),
                virtualDisks.all().stream()
                        .filter(disk -> disk.shares(cache.id()))
                        .map(disk -> tenant(disk, snapshot))
                        .toList(),
                Stream.ofNullable(snapshot.sharedCaches().get(cache.id()))
                        .flatMap(status -> status.tenants().stream())
                        .filter(tenant -> virtualDisks.find(tenant.id()).isEmpty())
                        .map(tenant -> new AbsentTenant(tenant.id(), tenant.name(), tenant.heldBytes()))
                        .toList(),
                tags.of(SharedCacheAdmin.settings(cache.id(), cache.disks())));
    }

    private Tenant tenant(VirtualDisk disk, Snapshot snapshot) {
        CacheSettings settings = disk.cache().settings();
        Optional<CacheStatus> status = virtualDisks.status(disk.id(), snapshot).map(VirtualDiskStatus::cache);
        return new Tenant(
                disk.name(),
                settings.ioType(),
                settings.mode(),
                status.map(CacheStatus::state).orElse(Health.OFFLINE),
                status.map(CacheStatus::capacityBytes).orElse(0L),
                settings.share().minBytes(),
                settings.share().maxBytes(),
                cachedBytes(disk),
                disk.cache().dirtyBytes(status));
    }

    private long cachedBytes(VirtualDisk disk) {
        try {
            return virtualDisks
                    .attachment(disk.id())
                    .map(open -> open.loop().control(new Command.Statistics(disk.id()), Statistics.class))
                    .map(Statistics::cachedBytes)
                    .orElse(0L);
        } catch (Refusal closedMeanwhile) {
            return 0;
        }
    }
}
