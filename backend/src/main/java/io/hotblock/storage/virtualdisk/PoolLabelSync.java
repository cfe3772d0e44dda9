package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.PoolEvents.PoolClosed;
import io.hotblock.storage.pool.PoolEvents.PoolDeleting;
import io.hotblock.storage.pool.PoolEvents.PoolOpened;
import io.hotblock.storage.virtualdisk.VirtualDisks.Leftover;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Makes the records of pools' virtual disks agree with the labels, and opens and closes them with their pool. */
@Component
public class PoolLabelSync {

    private static final Logger log = LoggerFactory.getLogger(PoolLabelSync.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskCleanup cleanup;
    private final VirtualDiskNames names;
    private final Moves moves;
    private final MoveRecovery recovery;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final SnapshotLocks snapshotLocks;
    private final ReplicaMarks replicas;
    private final Passes passes;

    private record Following(UUID virtualDisk) {}

    PoolLabelSync(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            VirtualDiskCleanup cleanup,
            VirtualDiskNames names,
            Moves moves,
            MoveRecovery recovery,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            SnapshotLocks snapshotLocks,
            ReplicaMarks replicas) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.cleanup = cleanup;
        this.names = names;
        this.moves = moves;
        this.recovery = recovery;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.snapshotLocks = snapshotLocks;
        this.replicas = replicas;
        passes = virtualDisks.newPasses();
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        Set<UUID> differing = new HashSet<>(moves.targets().keySet());
        List<PoolStatus> working = recovery.workingPools(engineState);
        if (passes.isDue(
                engineState.revision(), working.stream().map(PoolStatus::id).toList())) {
            working.forEach(pool -> differing.addAll(differing(pool)));
            virtualDisks.all().stream().filter(recovery::isOutdated).forEach(disk -> differing.add(disk.id()));
        }
        for (UUID id : differing) {
            passes.again();
            if (!moves.isRunning(id) && !virtualDisks.isLeftover(id) && !locks.isTaken(id)) {
                background.retry(new Following(id), () -> follow(id));
            }
        }
    }

    @EventListener
    void on(PoolOpened event) {
        UUID pool = event.status().id();
        Set<UUID> differing = differing(event.status());
        differing.addAll(moves.targets().keySet());
        // Records that go give up their names first.
        Comparator<UUID> knownFirst =
                Comparator.comparing(id -> virtualDisks.find(id).isEmpty());
        for (UUID id : differing.stream().sorted(knownFirst).toList()) {
            try {
                follow(id);
            } catch (Refusal refusal) {
                log.warn("The record of virtual disk {} follows its labels later: {}", id, refusal.detail());
            }
        }
        for (Leftover leftover : virtualDisks.leftovers()) {
            if (pool.equals(leftover.poolId()) || pool.equals(leftover.moveTarget())) {
                background.hurry(leftover.id());
                cleanup.schedule(leftover);
            }
        }
        for (VirtualDisk disk : carvedFrom(pool)) {
            background.hurry(disk.id());
            reconciler.schedule(disk.id());
        }
    }

    @EventListener
    void on(PoolClosed event) {
        carvedFrom(event.id()).forEach(reconciler::retire);
    }

    @EventListener
    @Order(Ordered.HIGHEST_PRECEDENCE)
    void on(PoolDeleting event) {
        List<VirtualDisk> carved = carvedFrom(event.id());
        if (!carved.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Pool \"%s\" still holds virtual disk \"%s\". Delete its virtual disks first."
                            .formatted(event.name(), carved.get(0).name()));
        }
    }

    /** The virtual disks on which this pool's labels and the records disagree. */
    private Set<UUID> differing(PoolStatus pool) {
        Set<UUID> ids =
                carvedFrom(pool.id()).stream().map(VirtualDisk::id).collect(Collectors.toCollection(HashSet::new));
        for (VirtualDiskSummary listed : pool.virtualDisks()) {
            boolean agrees = Listings.counts(listed)
                    && snapshotLocks.agreesWith(listed)
                    && replicas.agreesWith(listed)
                    && virtualDisks
                            .find(listed.id())
                            .filter(disk -> pool.id().equals(disk.poolId())
                                    && disk.name().equals(listed.name())
                                    && !disk.awaitsExportName()
                                    && disk.thin() == listed.thin())
                            .isPresent();
            if (agrees) {
                ids.remove(listed.id());
            } else {
                ids.add(listed.id());
            }
        }
        return ids;
    }

    private void follow(UUID id) {
        locks.run(id, () -> {
            recovery.settle(id, true);
            virtualDisks.find(id).filter(disk -> disk.poolId() != null).ifPresent(this::followSettings);
        });
        if (!virtualDisks.isOpen(id)) {
            reconciler.schedule(id);
        }
    }

    private void followSettings(VirtualDisk disk) {
        Listings listings = Listings.of(disk.id(), recovery.workingPools(placement.state()));
        if (listings.countsIn(disk.poolId())) {
            VirtualDiskSummary listed = listings.byPool().get(disk.poolId());
            virtualDisks.save(disk.withPool(disk.poolId(), listed.thin()));
            snapshotLocks.follow(listed);
            replicas.follow(disk, listed);
            if (disk.awaitsExportName()) {
                names.followExportName(
                        virtualDisks.refresh(disk),
                        recovery.exportNameIn(disk.poolId(), disk.id()).orElse(listed.name()));
            }
            names.follow(virtualDisks.refresh(disk), listed.name());
        }
    }

    private List<VirtualDisk> carvedFrom(UUID pool) {
        return virtualDisks.all().stream()
                .filter(disk -> pool.equals(disk.poolId()))
                .toList();
    }
}
