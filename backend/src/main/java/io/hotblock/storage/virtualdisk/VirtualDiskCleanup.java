package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.SsdClearing;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDisks.Leftover;
import java.time.Clock;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Clears away half-made and deleted virtual disks: their disks at once, their space when their pool is there. */
@Component
public class VirtualDiskCleanup {
    private static final Logger log = LoggerFactory.getLogger(VirtualDiskCleanup.class);

    private final VirtualDisks virtualDisks;
    private final StateFiles stateFiles;
    private final Pools pools;
    private final DiskClaims claims;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final Tenancies sharedCaches;
    private final SsdClearing clearing;
    private final VirtualDiskLoops loops;
    private final Clock clock;
    private final SnapshotLocks snapshotLocks;

    VirtualDiskCleanup(
            VirtualDisks virtualDisks,
            StateFiles stateFiles,
            Pools pools,
            DiskClaims claims,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            Tenancies sharedCaches,
            SsdClearing clearing,
            VirtualDiskLoops loops,
            Clock clock,
            SnapshotLocks snapshotLocks) {
        this.virtualDisks = virtualDisks;
        this.stateFiles = stateFiles;
        this.pools = pools;
        this.claims = claims;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.sharedCaches = sharedCaches;
        this.clearing = clearing;
        this.loops = loops;
        this.clock = clock;
        this.snapshotLocks = snapshotLocks;
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile() {
        clearing.reconcile();
        virtualDisks.leftovers().forEach(this::schedule);
        for (DiskUse use : claims.uses()) {
            if ((use.role() == DiskUse.Role.CACHE || use.role() == DiskUse.Role.ADOPTED)
                    && virtualDisks.find(use.id()).isEmpty()
                    && !virtualDisks.isLeftover(use.id())) {
                scheduleDrop(use);
            }
        }
    }

    /** Nothing says that their owner was deleted, so the disks keep their labels, and any dirty data. */
    private void scheduleDrop(DiskUse use) {
        if (!locks.isTaken(use.id())) {
            background.retry(
                    use,
                    () -> locks.run(use.id(), () -> {
                        if (virtualDisks.find(use.id()).isEmpty() && !virtualDisks.isLeftover(use.id())) {
                            claims.of(use.id(), use.role()).forEach(claims::drop);
                        }
                    }));
        }
    }

    void schedule(Leftover leftover) {
        if (!locks.isTaken(leftover.id())) {
            background.retry(leftover.id(), () -> locks.run(leftover.id(), () -> clear(leftover)));
        }
    }

    /** The caller holds its lock. */
    void clear(Leftover leftover) {
        UUID id = leftover.id();
        if (virtualDisks.find(id).isPresent()) {
            // It was being made when it was scheduled, and that succeeded.
            return;
        }
        if (snapshotLocks.labelledUntil(id).isPresent()) {
            // Only a store that is older than the labels leads here. The record follows them.
            log.warn("Virtual disk {} was to be deleted, but has a locked snapshot. It comes back.", id);
            virtualDisks.forgetLeftover(id);
            return;
        }
        UUID pool = leftover.poolId();
        boolean gone;
        if (pool == null) {
            delete(placement.loopOf(id), id, null);
            placement.forget(id);
            gone = true;
        } else {
            gone = deleteFrom(pool, id);
        }
        gone &= leftover.moveTarget() == null || deleteFrom(leftover.moveTarget(), id);
        loops.forget(id);
        stateFiles.delete(id);
        claims.releaseAll(id);
        if (sharedCaches.evictEverywhere(id) && gone) {
            virtualDisks.forgetLeftover(id);
        }
    }

    private boolean deleteFrom(UUID pool, UUID id) {
        return pools.isOpen(pool)
                ? delete(placement.loopOf(pool), id, pool) && pools.isOpen(pool)
                : pools.find(pool).isEmpty();
    }

    private boolean delete(EngineLoop loop, UUID id, UUID pool) {
        try {
            loop.control(new Command.DeleteVirtualDisk(id, pool, clock.millis()), Void.class);
            return true;
        } catch (Refusal refusal) {
            if (refusal.code().equals("not-found")) {
                return true;
            }
            log.warn("Virtual disk {} cannot be cleared from its disks now: {}", id, refusal.detail());
            close(loop, id);
            return false;
        }
    }

    private void close(EngineLoop loop, UUID id) {
        try {
            loop.control(new Command.CloseVirtualDisk(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Virtual disk {} was not open, or closed without a flush: {}", id, refusal.detail());
        }
    }
}
