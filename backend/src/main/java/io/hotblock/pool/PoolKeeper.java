package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.Command;
import io.hotblock.engine.Health;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.pool.PoolEvents.PoolClosed;
import io.hotblock.pool.PoolEvents.PoolOpened;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Keeps every pool open that can be, and frees the disks of pools that are half made or half deleted. */
@Component
public class PoolKeeper {
    private static final Logger log = LoggerFactory.getLogger(PoolKeeper.class);

    private final Pools pools;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Placement placement;
    private final Turns turns;
    private final Chores chores;
    private final ApplicationEventPublisher events;
    private final Map<UUID, List<String>> arrivalsAtOpening = new ConcurrentHashMap<>();

    PoolKeeper(
            Pools pools,
            DiskClaims claims,
            DiskFinder finder,
            Placement placement,
            Turns turns,
            Chores chores,
            ApplicationEventPublisher events) {
        this.pools = pools;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.turns = turns;
        this.chores = chores;
        this.events = events;
    }

    /** Starts what is needed, and returns at once. */
    public void tend(Snapshot snapshot) {
        for (Pool pool : pools.all()) {
            if (!pools.isOpen(pool.id()) || needsReopening(pool.id(), snapshot)) {
                schedule(pool.id());
            }
        }
        for (DiskUse use : claims.uses()) {
            if (use.role() == DiskUse.Role.POOL && pools.find(use.id()).isEmpty()) {
                schedule(use.id());
            }
        }
    }

    void opened(PoolStatus status) {
        List<Disk> disks = pools.disksOf(status.id());
        claims.labelled(disks.stream().map(Disk::id).toList());
        pools.save(status);
        arrivalsAtOpening.put(status.id(), finder.arrivals(disks));
        pools.markOpen(status.id());
    }

    /** Clears away a pool that has no record, as far as its disks allow. */
    void discard(UUID id) {
        try {
            placement.loopOf(id).control(new Command.DeletePool(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Pool {} is taken apart disk by disk: {}", id, refusal.detail());
            close(id);
        }
        claims.releaseAll(id);
        placement.forget(id);
        arrivalsAtOpening.remove(id);
    }

    private void schedule(UUID id) {
        if (!turns.isTaken(id)) {
            chores.retry(id, () -> turns.run(id, () -> pools.find(id).ifPresentOrElse(this::mend, () -> discard(id))));
        }
    }

    private boolean needsReopening(UUID id, Snapshot snapshot) {
        PoolStatus status = snapshot.pools().get(id);
        return status == null
                || status.needsReopening()
                || (status.state() == Health.OFFLINE
                        && !finder.arrivals(pools.disksOf(id)).equals(arrivalsAtOpening.get(id)));
    }

    void mend(Pool pool) {
        boolean open = pools.isOpen(pool.id());
        if (open && !needsReopening(pool.id(), placement.snapshot())) {
            return;
        }
        List<Disk> members = pools.disksOf(pool.id());
        List<Disk> found = members.stream()
                .flatMap(disk -> finder.locate(disk.id()).stream())
                .toList();
        Optional<Refusal> absence =
                members.stream().flatMap(disk -> finder.absence(disk).stream()).findFirst();
        if (open) {
            if (absence.isPresent()) {
                return;
            }
            pools.markClosed(pool.id(), "It is being reopened after a disk failure.");
            close(pool.id());
            events.publishEvent(new PoolClosed(pool.id(), pool.name()));
        }
        PoolStatus status;
        try {
            var command = new Command.OpenPool(
                    pool.id(), found.stream().map(Disk::ref).toList());
            status = placement.loopOf(pool.id()).control(command, PoolStatus.class);
        } catch (Refusal refusal) {
            pools.markClosed(pool.id(), absence.orElse(refusal).detail());
            return;
        }
        opened(status);
        events.publishEvent(new PoolOpened(status));
    }

    private void close(UUID id) {
        try {
            placement.loopOf(id).control(new Command.ClosePool(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Pool {} was not open, or closed without a flush: {}", id, refusal.detail());
        }
    }
}
