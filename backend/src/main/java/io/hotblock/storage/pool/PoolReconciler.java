package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.PoolEvents.PoolClosed;
import io.hotblock.storage.pool.PoolEvents.PoolOpened;
import io.hotblock.storage.pool.PoolEvents.PoolOpening;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Keeps every pool open that can be, and frees the disks of pools that are half made or half deleted. */
@Component
public class PoolReconciler {
    private static final Logger log = LoggerFactory.getLogger(PoolReconciler.class);
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("locate-");

    private final RaidPlanner raid;
    private final Pools pools;
    private final PoolMembership members;
    private final MissingDiskTimeout missingDisks;
    private final PoolStateFiles stateFiles;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final ApplicationEventPublisher events;
    private final PoolLocks poolLocks;
    private final Map<UUID, List<String>> arrivalsAtOpening = new ConcurrentHashMap<>();

    PoolReconciler(
            RaidPlanner raid,
            Pools pools,
            PoolMembership members,
            MissingDiskTimeout missingDisks,
            PoolStateFiles stateFiles,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            ApplicationEventPublisher events,
            PoolLocks poolLocks) {
        this.raid = raid;
        this.pools = pools;
        this.members = members;
        this.missingDisks = missingDisks;
        this.stateFiles = stateFiles;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.events = events;
        this.poolLocks = poolLocks;
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        for (Pool pool : pools.all()) {
            if (!pools.isOpen(pool.id()) || needsReopening(pool.id(), engineState)) {
                if (missingDisks.hasJustRunOut(pool.id())) {
                    background.hurry(pool.id());
                }
                schedule(pool.id());
            }
        }
        for (DiskUse use : claims.uses()) {
            if (use.isByPool() && pools.find(use.id()).isEmpty()) {
                schedule(use.id());
            }
        }
    }

    /** Labels the claimed disks, and then records the pool. */
    void create(Pool pool, String level, List<Disk> claimed, boolean wipe) {
        var command = new Command.CreatePool(
                pool.id(),
                pool.name(),
                level,
                claimed.stream().map(Disk::ref).toList(),
                wipe,
                stateFiles.pathOf(pool.id()));
        PoolStatus status = placement.loopOf(pool.id()).control(command, PoolStatus.class);
        claims.labelled(claimed.stream().map(Disk::id).toList());
        pools.add(pool.withLayout(
                status.capacityBytes(),
                Pool.Group.of(status),
                claimed.stream()
                        .map(disk -> new Pool.Member(disk.id(), MemberState.ONLINE))
                        .toList()));
        opened(pool.id());
    }

    private void opened(UUID id) {
        arrivalsAtOpening.put(id, finder.arrivals(pools.disksOf(id)));
        missingDisks.forget(id);
        pools.markOpen(id);
    }

    /** Clears away a pool that has no record, as far as its disks allow. */
    void discard(UUID id) {
        try {
            placement.loopOf(id).control(new Command.DeletePool(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Pool {} is taken apart disk by disk: {}", id, refusal.detail());
            close(id);
        }
        stateFiles.delete(id);
        claims.releaseAll(id);
        missingDisks.forget(id);
        placement.forget(id);
        arrivalsAtOpening.remove(id);
    }

    /** An older copy of the store may take a pool for half made that has been in use since. */
    private void discardAbandoned(UUID id) {
        pools.disksOf(id).forEach(disk -> finder.locate(disk.id()));
        if (poolLocks.lockedUntil(id).isEmpty()) {
            discard(id);
        } else {
            log.warn("Pool {} has no record, but holds a locked snapshot. Its disks keep their labels: import it.", id);
            pools.disksOf(id).forEach(claims::drop);
            pools.sparesOf(id).forEach(claims::drop);
        }
    }

    private void schedule(UUID id) {
        if (!locks.isTaken(id)) {
            background.retry(
                    id,
                    () -> locks.run(
                            id,
                            () -> pools.find(id).ifPresentOrElse(this::reopenIfNeeded, () -> discardAbandoned(id))));
        }
    }

    private boolean needsReopening(UUID id, EngineState engineState) {
        PoolStatus status = engineState.pools().get(id);
        return status == null
                || status.needsReopening()
                || (status.state() == Health.OFFLINE
                        && !finder.arrivals(pools.disksOf(id)).equals(arrivalsAtOpening.get(id)));
    }

    void reopenIfNeeded(Pool pool) {
        boolean open = pools.isOpen(pool.id());
        if (open && !needsReopening(pool.id(), placement.state())) {
            return;
        }
        List<Disk> found = locate(pool);
        Set<UUID> foundIds = found.stream().map(Disk::id).collect(Collectors.toSet());
        List<UUID> awaited = missingDisks.awaited(pool, foundIds);
        if (open && (!awaited.isEmpty() || !suffice(pool, foundIds))) {
            return;
        }
        if (!awaited.isEmpty()) {
            pools.markWaiting(
                    pool.id(),
                    "It waits up to %d seconds for %s."
                            .formatted(
                                    missingDisks.patienceSeconds(),
                                    awaited.stream().map(disks::nameOf).collect(Collectors.joining(", "))));
            return;
        }
        if (open) {
            pools.markClosed(pool.id(), "It is being reopened after a disk failure.", false);
            close(pool.id());
            events.publishEvent(new PoolClosed(pool.id(), pool.name()));
        }
        open(pool, found, false);
    }

    void openFromOlderCopies(Pool pool) {
        log.warn("Pool {} is opened from older copies of its disks, at an admin's word.", pool.name());
        open(pool, locate(pool), true);
    }

    private void open(Pool pool, List<Disk> found, boolean acceptOlder) {
        var command = new Command.OpenPool(
                pool.id(),
                found.stream()
                        .filter(disk -> disk.isLabelledFor(pool.id()))
                        .map(Disk::ref)
                        .toList(),
                stateFiles.pathOf(pool.id()),
                acceptOlder);
        PoolStatus status;
        try {
            status = placement.loopOf(pool.id()).control(command, PoolStatus.class);
        } catch (Refusal refusal) {
            String absences = pools.disksOf(pool.id()).stream()
                    .flatMap(disk -> finder.absence(disk).stream())
                    .map(Refusal::detail)
                    .collect(Collectors.joining(" "));
            // The engine may know of more, such as that the disks that are there are stale.
            pools.markClosed(
                    pool.id(),
                    (absences + " " + refusal.detail()).strip(),
                    refusal.code().equals(Outcome.OLDER_COPY.code()));
            return;
        }
        members.follow(pool, status);
        events.publishEvent(new PoolOpening(pool.id()));
        opened(pool.id());
        events.publishEvent(new PoolOpened(status));
    }

    /** All at once, since each may hang. A crash may have come between a spare's joining and the record of that. */
    private List<Disk> locate(Pool pool) {
        List<CompletableFuture<Optional<Disk>>> looks = Stream.concat(
                        pools.disksOf(pool.id()).stream(), pools.sparesOf(pool.id()).stream())
                .map(disk -> CompletableFuture.supplyAsync(
                        () -> finder.locate(disk.id()),
                        look -> THREADS.newThread(look).start()))
                .toList();
        return looks.stream().flatMap(look -> look.join().stream()).toList();
    }

    private boolean suffice(Pool pool, Set<UUID> found) {
        PoolStatus status = placement.state().pools().get(pool.id());
        List<UUID> away = status == null ? List.of() : status.away();
        Set<UUID> usable = pool.members().stream()
                .filter(member -> !member.state().isOut() || away.contains(member.id()))
                .map(Pool.Member::id)
                .filter(found::contains)
                .collect(Collectors.toSet());
        return pool.groups().stream()
                .allMatch(group -> raid.survives(
                        group.raid(),
                        group.disks().stream().map(usable::contains).toList()));
    }

    private void close(UUID id) {
        try {
            placement.loopOf(id).control(new Command.ClosePool(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Pool {} was not open, or closed without a flush: {}", id, refusal.detail());
        }
    }
}
