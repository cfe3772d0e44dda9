package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskPlaced;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Works out from the labels where a virtual disk is, and has its record follow: at the end of a move, after a crash in
 * one, and after an import.
 *
 * <p>A move marks the original as moved, then lets the copy count, and then drops the original. So a copy is completed
 * only on an original's word, and the remains of a move are dropped only once the place where it counts is known. What
 * cannot be decided yet is left as it is.
 */
@Component
class MoveRecovery {

    private static final Logger log = LoggerFactory.getLogger(MoveRecovery.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskNames names;
    private final VirtualDiskLoops loops;
    private final Moves moves;
    private final StateFiles stateFiles;
    private final Pools pools;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final BackgroundTasks background;
    private final ApplicationEventPublisher events;

    /** What the place that its record names says of it. */
    private enum Origin {
        HOLDS_IT,
        HAS_LOST_IT,
        UNKNOWN
    }

    MoveRecovery(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            VirtualDiskNames names,
            VirtualDiskLoops loops,
            Moves moves,
            StateFiles stateFiles,
            Pools pools,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            BackgroundTasks background,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.names = names;
        this.loops = loops;
        this.moves = moves;
        this.stateFiles = stateFiles;
        this.pools = pools;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.background = background;
        this.events = events;
    }

    /** The caller holds its lock. {@code byItself} unless a move's job asks. */
    void settle(UUID id, boolean byItself) {
        if (moves.isRunning(id) || virtualDisks.isLeftover(id)) {
            return;
        }
        Listings listings = listingsOf(id);
        VirtualDisk disk = virtualDisks.find(id).orElse(null);
        Optional<UUID> target = moves.targetOf(id);
        if (target.filter(listings::countsIn).isPresent()) {
            placeIn(target.get(), id, listings, byItself);
            return;
        }
        switch (disk == null ? Origin.HAS_LOST_IT : originOf(disk, listings)) {
            case HOLDS_IT -> conclude(id, listings);
            case HAS_LOST_IT -> seek(id, disk, listings, byItself);
            case UNKNOWN -> {
                if (target.filter(listings::isAbsentFrom).isPresent()) {
                    reopenAfterMove(id);
                }
            }
        }
    }

    /** Those whose labels can be believed. */
    List<PoolStatus> workingPools(EngineState engineState) {
        return engineState.pools().values().stream()
                .filter(pool -> pools.isOpen(pool.id()) && !pool.needsReopening() && pool.state() != Health.OFFLINE)
                .toList();
    }

    private Listings listingsOf(UUID id) {
        return Listings.of(id, workingPools(placement.stateOf(id)));
    }

    private Origin originOf(VirtualDisk disk, Listings listings) {
        if (disk.poolId() != null) {
            if (!listings.known().contains(disk.poolId())) {
                return Origin.UNKNOWN;
            }
            return listings.countsIn(disk.poolId()) ? Origin.HOLDS_IT : Origin.HAS_LOST_IT;
        }
        // Only a move gets an adopted disk's id into a pool, and none leads back.
        if (listings.holder().isPresent() || stateFiles.isOutdated(disk)) {
            return Origin.HAS_LOST_IT;
        }
        return stateFiles
                .read(disk.id())
                .map(stated -> stated.movedTo() == null ? Origin.HOLDS_IT : Origin.HAS_LOST_IT)
                .orElse(Origin.UNKNOWN);
    }

    /** {@code disk} is null if it has no record. */
    private void seek(UUID id, VirtualDisk disk, Listings found, boolean byItself) {
        Listings listings = found;
        if (listings.holder().isEmpty()) {
            Optional<UUID> awaited = Stream.concat(
                            found.destinations(), stateFiles.read(id).map(VirtualDiskRecord::movedTo).stream())
                    .filter(found::isArrivingIn)
                    .findAny();
            if (awaited.isPresent()) {
                placement.loopOf(awaited.get()).control(new Command.CompleteMove(id, awaited.get()), Void.class);
                listings = listingsOf(id);
            }
        }
        if (listings.holder().isPresent()) {
            placeIn(listings.holder().get(), id, listings, byItself);
        } else if (disk != null && hasLeft(disk, listings) && moves.targetOf(id).isEmpty()) {
            forget(disk);
        }
    }

    private boolean hasLeft(VirtualDisk disk, Listings listings) {
        if (disk.poolId() != null) {
            return listings.isAbsentFrom(disk.poolId());
        }
        // Its record has secrets, so it waits for the pools that are opening.
        return stateFiles.isOutdated(disk)
                && pools.all().stream().allMatch(pool -> pools.isOpen(pool.id()) || pools.hasFailed(pool.id()));
    }

    /** Whether its record names an adopted disk that it has left. */
    boolean isOutdated(VirtualDisk disk) {
        return !virtualDisks.isOpen(disk.id()) && stateFiles.isOutdated(disk);
    }

    /** It may have moved to a pool that is not open or not known here, so its SSDs keep their labels and their data. */
    private void forget(VirtualDisk disk) {
        log.warn("Virtual disk \"{}\" is no longer where its record has it.", disk.name());
        reconciler.retire(disk);
        virtualDisks.forget(disk.id());
        loops.forget(disk.id());
        stateFiles.deleteSample(disk.id());
        events.publishEvent(new VirtualDiskDeleted(disk.id(), disk.name()));
    }

    private void placeIn(UUID pool, UUID id, Listings listings, boolean byItself) {
        VirtualDiskSummary listed = listings.byPool().get(pool);
        VirtualDisk before = virtualDisks.find(id).orElse(null);
        boolean isNews = before == null || !pool.equals(before.poolId());
        if (before == null) {
            virtualDisks.save(names.named(
                    VirtualDisk.inPool(id, listed.name(), listed.sizeBytes(), pool, listed.thin()),
                    exportNameIn(pool, id)));
        } else if (isNews) {
            // It stands until the adopted disk, if any, is let go.
            moves.record(id, pool);
            if (virtualDisks
                    .status(id, placement.state())
                    .filter(status -> pool.equals(status.pool()))
                    .isEmpty()) {
                reconciler.retire(before);
                reconciler.close(before);
            }
            virtualDisks.save(before.withPool(pool, listed.thin()));
        }
        if (isNews) {
            String name = virtualDisks.find(id).orElseThrow().name();
            String poolName = pools.find(pool).map(Pool::name).orElseGet(pool::toString);
            log.info("Virtual disk \"{}\" is now in pool \"{}\".", name, poolName);
            events.publishEvent(new VirtualDiskPlaced(id, name, poolName, byItself));
        }
        letGoOfAdoptedDisk(id);
        conclude(id, listings);
    }

    Optional<String> exportNameIn(UUID pool, UUID id) {
        String text = placement.loopOf(pool).control(new Command.Export(pool, id), String.class);
        return text.isEmpty() ? Optional.empty() : ExportNames.in(text);
    }

    /** Nothing is written to it. */
    private void letGoOfAdoptedDisk(UUID id) {
        stateFiles.endAdoption(id);
        for (Disk adopted : claims.of(id, DiskUse.Role.ADOPTED)) {
            finder.locate(adopted.id());
            claims.drop(adopted);
        }
        placement.forget(id);
    }

    /** For one whose record names the place where it counts. */
    private void conclude(UUID id, Listings listings) {
        reopenAfterMove(id);
        for (UUID pool : listings.poolsWithRemains()) {
            try {
                placement.loopOf(pool).control(new Command.DropMoveRemains(id, pool), Void.class);
            } catch (Refusal refusal) {
                log.warn("What the move of virtual disk {} has left cannot be freed now: {}", id, refusal.detail());
            }
        }
    }

    private void reopenAfterMove(UUID id) {
        if (moves.end(id)) {
            background.hurry(id);
        }
    }
}
