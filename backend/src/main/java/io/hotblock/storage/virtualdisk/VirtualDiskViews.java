package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.CloneOrigin;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.HistorySummary;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDiskView.CacheSummary;
import io.hotblock.web.etag.ETags;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Joins the records of virtual disks with what the engine says of them. */
@Component
public class VirtualDiskViews {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Pools pools;
    private final Disks disks;
    private final SharedCacheDirectory sharedCaches;
    private final ETags tags;
    private final LoopPlacement placement;
    private final Moves moves;
    private final SnapshotLocks snapshotLocks;
    private final ReplicaMarks replicas;
    private final FirstCaches firstCaches;

    VirtualDiskViews(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Pools pools,
            Disks disks,
            SharedCacheDirectory sharedCaches,
            ETags tags,
            LoopPlacement placement,
            Moves moves,
            SnapshotLocks snapshotLocks,
            ReplicaMarks replicas,
            FirstCaches firstCaches) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.pools = pools;
        this.disks = disks;
        this.sharedCaches = sharedCaches;
        this.tags = tags;
        this.placement = placement;
        this.moves = moves;
        this.snapshotLocks = snapshotLocks;
        this.replicas = replicas;
        this.firstCaches = firstCaches;
    }

    List<VirtualDiskView> of(List<VirtualDisk> listed) {
        return of(listed, placement.thoroughState());
    }

    VirtualDiskView of(VirtualDisk disk) {
        return of(List.of(disk), placement.stateOf(disk.id())).get(0);
    }

    public List<VirtualDiskView> of(List<VirtualDisk> listed, EngineState engineState) {
        Set<UUID> onSimulatedDisks = disks.all().stream()
                .filter(Disk::simulated)
                .filter(disk -> disk.use() != null)
                .map(disk -> disk.use().id())
                .collect(Collectors.toSet());
        return listed.stream()
                .map(disk -> view(
                        disk,
                        disk.listingIn(engineState).orElse(null),
                        engineState.pools().values().stream()
                                .flatMap(pool -> pool.clonesOf(disk.id()).stream())
                                .toList(),
                        virtualDisks.status(disk.id(), engineState).orElse(null),
                        engineState.loading().get(disk.id()),
                        onSimulatedDisks.contains(disk.id())
                                || onSimulatedDisks.contains(disk.poolId())
                                || onSimulatedDisks.stream().anyMatch(disk::shares)))
                .toList();
    }

    private VirtualDiskView view(
            VirtualDisk disk,
            VirtualDiskSummary summary,
            List<String> clones,
            VirtualDiskStatus status,
            Double loadingProgress,
            boolean simulated) {
        HistorySummary history = Listings.historyOf(summary);
        return new VirtualDiskView(
                disk.id(),
                disk.name(),
                disk.exportName(),
                disk.sizeBytes(),
                disk.thin(),
                disk.limits(),
                summary == null ? null : summary.usedBytes(),
                status == null ? Health.OFFLINE : status.state(),
                status == null ? reconciler.whyClosed(disk) : status.error(),
                Optional.ofNullable(disk.poolId())
                        .flatMap(pools::find)
                        .map(Pool::name)
                        .orElse(null),
                disk.adoptedDiskId(),
                Optional.ofNullable(disk.rbd())
                        .map(rbd -> new VirtualDiskView.RbdSummary(
                                rbd.config(), rbd.user(), rbd.pool(), rbd.image(), reconciler.hasLostLock(disk)))
                        .orElse(null),
                disk.exclusive(),
                simulated,
                loadingProgress,
                disk.cache() == null
                        ? null
                        : summary(disk.cache(), Optional.ofNullable(status).map(VirtualDiskStatus::cache)),
                reconciler.needsConfirmation(disk),
                moveOf(disk, status),
                summary == null && disk.poolId() != null ? null : history.snapshots(),
                history.snapshotBytes(),
                history.reservedBytes(),
                snapshotLocks.until(disk.id()).orElse(null),
                summary != null && !summary.schedule().isEmpty(),
                history.cloneOf() == null ? null : originOf(history.cloneOf()),
                clones.stream().sorted().toList(),
                replicas.isReplica(disk.id()),
                status == null ? null : status.rollbackProgress(),
                virtualDisks.loopOf(disk.id()).orElse(null),
                firstCaches.whyAwaited(disk.id()),
                tags.of(VirtualDiskService.settings(disk)));
    }

    private static VirtualDiskView.Origin originOf(CloneOrigin origin) {
        return new VirtualDiskView.Origin(
                origin.virtualDiskName(),
                origin.snapshotName(),
                origin.isDeleted(),
                origin.isPending(),
                origin.hasLoss());
    }

    private VirtualDiskView.Move moveOf(VirtualDisk disk, VirtualDiskStatus status) {
        Double progress = moves.isRunning(disk.id())
                ? Optional.ofNullable(status)
                        .map(VirtualDiskStatus::moveProgress)
                        .orElse(0.0)
                : null;
        return moves.targetOf(disk.id())
                .flatMap(pools::find)
                .map(pool -> new VirtualDiskView.Move(pool.name(), progress))
                .orElse(null);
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
