package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Health;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.etag.ETags;
import io.hotblock.pool.Pool;
import io.hotblock.pool.Pools;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.virtualdisk.VirtualDiskView.CacheSummary;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Joins the records of virtual disks with what the engine says of them. */
@Component
public class VirtualDiskViews {
    private final VirtualDisks records;
    private final VirtualDiskKeeper keeper;
    private final Pools pools;
    private final Disks disks;
    private final SharedCaches sharedCaches;
    private final ETags tags;

    VirtualDiskViews(
            VirtualDisks records,
            VirtualDiskKeeper keeper,
            Pools pools,
            Disks disks,
            SharedCaches sharedCaches,
            ETags tags) {
        this.records = records;
        this.keeper = keeper;
        this.pools = pools;
        this.disks = disks;
        this.sharedCaches = sharedCaches;
        this.tags = tags;
    }

    public List<VirtualDiskView> of(List<VirtualDisk> virtualDisks, Snapshot snapshot) {
        Set<UUID> onSimulatedDisks = disks.all().stream()
                .filter(Disk::simulated)
                .filter(disk -> disk.use() != null)
                .map(disk -> disk.use().id())
                .collect(Collectors.toSet());
        return virtualDisks.stream()
                .map(disk -> view(
                        disk,
                        records.status(disk.id(), snapshot).orElse(null),
                        snapshot.loading().get(disk.id()),
                        onSimulatedDisks.contains(disk.id())
                                || onSimulatedDisks.contains(disk.poolId())
                                || onSimulatedDisks.stream().anyMatch(disk::shares)))
                .toList();
    }

    private VirtualDiskView view(
            VirtualDisk disk, VirtualDiskStatus status, Double loadingProgress, boolean simulated) {
        return new VirtualDiskView(
                disk.id(),
                disk.name(),
                disk.sizeBytes(),
                status == null ? Health.OFFLINE : status.state(),
                status == null ? keeper.whyClosed(disk) : status.error(),
                Optional.ofNullable(disk.poolId())
                        .flatMap(pools::find)
                        .map(Pool::name)
                        .orElse(null),
                disk.adoptedDiskId(),
                Optional.ofNullable(disk.rbd())
                        .map(rbd -> new VirtualDiskView.RbdSummary(
                                rbd.config(), rbd.user(), rbd.pool(), rbd.image(), keeper.hasLostLock(disk)))
                        .orElse(null),
                disk.exclusive(),
                simulated,
                loadingProgress,
                disk.cache() == null
                        ? null
                        : summary(disk.cache(), Optional.ofNullable(status).map(VirtualDiskStatus::cache)),
                keeper.needsConfirmation(disk),
                tags.of(VirtualDiskAdmin.settings(disk)));
    }

    private CacheSummary summary(RecordedCache cache, Optional<CacheStatus> status) {
        return new CacheSummary(
                cache.settings().ioType(),
                status.map(CacheStatus::state).orElse(Health.OFFLINE),
                cache.presentCapacityBytes(status),
                cache.disks(),
                sharedCaches.nameOf(cache.sharedCache()),
                cache.settings().mode(),
                cache.settings().mirror(),
                status.map(CacheStatus::activeMode).orElse(cache.settings().mode()),
                cache.dirtyBytes(status),
                status.map(CacheStatus::hasLoss).orElse(false));
    }
}
