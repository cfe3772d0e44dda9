package io.hotblock.virtualdisk;

import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.SsdClearing;
import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.pool.Pools;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisks.Leftover;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Clears away half-made and deleted virtual disks: their disks at once, their space when their pool is there. */
@Component
public class Leftovers {
    private static final Logger log = LoggerFactory.getLogger(Leftovers.class);

    private final VirtualDisks virtualDisks;
    private final StateFiles stateFiles;
    private final Pools pools;
    private final DiskClaims claims;
    private final Placement placement;
    private final Turns turns;
    private final Chores chores;
    private final SharedCacheKeeper sharedCaches;
    private final SsdClearing clearing;

    Leftovers(
            VirtualDisks virtualDisks,
            StateFiles stateFiles,
            Pools pools,
            DiskClaims claims,
            Placement placement,
            Turns turns,
            Chores chores,
            SharedCacheKeeper sharedCaches,
            SsdClearing clearing) {
        this.virtualDisks = virtualDisks;
        this.stateFiles = stateFiles;
        this.pools = pools;
        this.claims = claims;
        this.placement = placement;
        this.turns = turns;
        this.chores = chores;
        this.sharedCaches = sharedCaches;
        this.clearing = clearing;
    }

    /** Starts what is needed, and returns at once. */
    public void tend() {
        clearing.tend();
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
        if (!turns.isTaken(use.id())) {
            chores.retry(
                    use,
                    () -> turns.run(use.id(), () -> {
                        if (virtualDisks.find(use.id()).isEmpty() && !virtualDisks.isLeftover(use.id())) {
                            claims.of(use.id(), use.role()).forEach(claims::drop);
                        }
                    }));
        }
    }

    void schedule(Leftover leftover) {
        if (!turns.isTaken(leftover.id())) {
            chores.retry(leftover.id(), () -> turns.run(leftover.id(), () -> clear(leftover)));
        }
    }

    /** The caller has its turn. */
    void clear(Leftover leftover) {
        UUID id = leftover.id();
        if (virtualDisks.find(id).isPresent()) {
            // It was being made when it was scheduled, and that succeeded.
            return;
        }
        UUID pool = leftover.poolId();
        boolean gone;
        if (pool == null) {
            delete(id, id, null);
            placement.forget(id);
            stateFiles.delete(id);
            gone = true;
        } else {
            gone = pools.isOpen(pool)
                    ? delete(pool, id, pool) && pools.isOpen(pool)
                    : pools.find(pool).isEmpty();
        }
        claims.releaseAll(id);
        if (sharedCaches.evictEverywhere(id) && gone) {
            virtualDisks.forgetLeftover(id);
        }
    }

    private boolean delete(UUID home, UUID id, UUID pool) {
        try {
            placement.loopOf(home).control(new Command.DeleteVirtualDisk(id, pool), Void.class);
            return true;
        } catch (Refusal refusal) {
            if (refusal.code().equals("not-found")) {
                return true;
            }
            log.warn("Virtual disk {} cannot be cleared from its disks now: {}", id, refusal.detail());
            close(home, id);
            return false;
        }
    }

    private void close(UUID home, UUID id) {
        try {
            placement.loopOf(home).control(new Command.CloseVirtualDisk(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Virtual disk {} was not open, or closed without a flush: {}", id, refusal.detail());
        }
    }
}
