package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.LongCommand;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolEvents.PoolDeleting;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.pool.ProgressEstimate;
import io.hotblock.web.etag.Conditions;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Moves virtual disks into pools, as jobs that take no lock while they copy. */
@Component
class MoveService {

    private static final Logger log = LoggerFactory.getLogger(MoveService.class);
    private static final String KIND = "move";
    private static final Duration POLL = Duration.ofMillis(200);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskService service;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskViews views;
    private final Moves moves;
    private final MoveRecovery recovery;
    private final Pools pools;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final Jobs jobs;
    private final RollbackTurns rollbacks;
    private final SnapshotLocks snapshotLocks;

    MoveService(
            VirtualDisks virtualDisks,
            VirtualDiskService service,
            VirtualDiskReconciler reconciler,
            VirtualDiskViews views,
            Moves moves,
            MoveRecovery recovery,
            Pools pools,
            LoopPlacement placement,
            ObjectLocks locks,
            Jobs jobs,
            RollbackTurns rollbacks,
            SnapshotLocks snapshotLocks) {
        this.virtualDisks = virtualDisks;
        this.service = service;
        this.reconciler = reconciler;
        this.views = views;
        this.moves = moves;
        this.recovery = recovery;
        this.pools = pools;
        this.placement = placement;
        this.locks = locks;
        this.jobs = jobs;
        this.rollbacks = rollbacks;
        this.snapshotLocks = snapshotLocks;
    }

    /** Without {@code thin}, it stays as it is. */
    Job request(String name, String poolName, @Nullable Boolean thin, Conditions conditions) {
        virtualDisks.require(name);
        Pool pool = pools.find(poolName)
                .orElseThrow(() -> Refusal.notFound("pool", poolName).onField("pool"));
        return locks.call(
                pool.id(),
                () -> service.ifUnchanged(name, conditions, () -> {
                    VirtualDisk disk = virtualDisks.require(name);
                    check(disk, pool, Objects.requireNonNullElse(thin, disk.thin()));
                    EngineLoop loop = reconciler.requireOpen(disk).loop();
                    moves.record(disk.id(), pool.id());
                    moves.setRunning(disk.id(), true);
                    try {
                        return jobs.submitAlone(
                                KIND,
                                name,
                                job -> move(disk, loop, new Command.MoveVirtualDisk(disk.id(), pool.id(), thin), job));
                    } catch (RuntimeException e) {
                        moves.setRunning(disk.id(), false);
                        throw e;
                    }
                }));
    }

    private void check(VirtualDisk disk, Pool pool, boolean thin) {
        if (disk.rbd() != null) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST,
                    Outcome.NOT_SUPPORTED.code(),
                    "A virtual disk on a Ceph RBD image cannot be moved.");
        }
        moves.requireNone(disk);
        rollbacks.requireNone(disk);
        if (pool.id().equals(disk.poolId())) {
            throw Refusal.invalid("pool", "Virtual disk \"%s\" is in that pool already.".formatted(disk.name()));
        }
        reconciler.requireServing(disk);
        EngineState engineState = placement.state();
        PoolStatus target = pools.requireStatus(pool, engineState);
        if (!recovery.workingPools(engineState).contains(target)) {
            throw Refusal.conflict(
                            "offline", "Pool \"%s\" is offline. Put its disks back first.".formatted(pool.name()))
                    .onField("pool");
        }
        if (target.listing(disk.id()).isPresent()) {
            throw Refusal.conflict(
                            "already-exists",
                            "Pool \"%s\" still has an earlier copy of virtual disk \"%s\"."
                                    .formatted(pool.name(), disk.name()))
                    .onField("pool");
        }
        // What a thin copy of any other will take is known only once it has been read.
        VirtualDiskView view = views.of(disk);
        long neededBytes = !thin
                ? disk.sizeBytes() + view.snapshotBytes()
                : disk.thin() && disk.cache() == null ? Objects.requireNonNullElse(view.usedBytes(), 0L) : 0;
        if (neededBytes > target.freeBytes()) {
            throw Refusal.conflict(
                            Outcome.NOT_ENOUGH_SPACE.code(),
                            "Virtual disk \"%s\" needs %d bytes, and pool \"%s\" has %d bytes free."
                                    .formatted(disk.name(), neededBytes, pool.name(), target.freeBytes()))
                    .onField("pool");
        }
    }

    private VirtualDiskView move(VirtualDisk disk, EngineLoop loop, Command.MoveVirtualDisk command, JobContext job)
            throws InterruptedException {
        var estimate = new ProgressEstimate(job);
        Refusal failure = null;
        try {
            LongCommand.run(loop, command, Void.class, () -> {
                if (job.cancelled()) {
                    loop.control(new Command.CancelMove(disk.id()), Void.class);
                }
                virtualDisks
                        .status(disk.id(), placement.state())
                        .map(VirtualDiskStatus::moveProgress)
                        .ifPresent(estimate::report);
            });
        } catch (Refusal refusal) {
            failure = refusal;
        } finally {
            settle(disk.id());
        }
        VirtualDisk now = virtualDisks.refresh(disk);
        if (command.pool().equals(now.poolId())) {
            return views.of(now);
        }
        if (job.cancelled()) {
            throw new CancellationException();
        }
        throw failure != null ? failure : moves.busy(now);
    }

    /** What it cannot settle now is taken up by {@link PoolLabelSync}. */
    private void settle(UUID id) {
        // A change of its cache may hold the lock for longer than a lock is waited for.
        while (locks.isTaken(id) && !jobs.isStopping()) {
            LockSupport.parkNanos(POLL.toNanos());
        }
        try {
            locks.run(id, () -> {
                moves.setRunning(id, false);
                recovery.settle(id, false);
            });
        } catch (Refusal refusal) {
            moves.setRunning(id, false);
            log.warn("The move of virtual disk {} is settled later: {}", id, refusal.detail());
        }
    }

    /** On the admin's word that the other end of that move is gone for good. */
    void discardRemains(String poolName, UUID id) {
        Pool pool = pools.require(poolName);
        locks.run(id, () -> {
            VirtualDiskSummary remains = pools.requireStatus(pool, placement.state())
                    .listing(id)
                    .filter(listed -> !Listings.counts(listed))
                    .orElseThrow(() -> Refusal.notFound("part of a move", id));
            snapshotLocks.until(remains).ifPresent(end -> {
                throw SnapshotLocks.refusal(remains.name(), end);
            });
            virtualDisks.find(id).ifPresent(moves::requireNone);
            placement.loopOf(pool.id()).control(new Command.DropMoveRemains(id, pool.id()), Void.class);
            log.warn(
                    "What the move of virtual disk {} had left in pool {} is discarded, at an admin's word.",
                    id,
                    poolName);
        });
    }

    @EventListener
    void on(PoolDeleting event) {
        moves.targets().forEach((id, pool) -> {
            if (pool.equals(event.id())) {
                virtualDisks.find(id).ifPresent(moves::requireNone);
            }
        });
        PoolStatus status = placement.state().pools().get(event.id());
        if (status != null && !status.partsOfMoves().isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Pool \"%s\" still holds a part of the move of virtual disk \"%s\". Bring that move's other end online, or discard this part."
                            .formatted(
                                    event.name(), status.partsOfMoves().get(0).name()));
        }
    }
}
