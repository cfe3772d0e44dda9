package io.hotblock.storage.snapshot;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.LongCommand;
import io.hotblock.storage.pool.ProgressEstimate;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.RollbackTurns;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Rolls virtual disks back. Hosts are kept out from the check until the end. No lock is held meanwhile, since the virtual
 * disk may have to be reopened. Once the engine has begun, it finishes by itself, also after a crash.
 */
@Component
public class Rollbacks {
    private static final String KIND = "rollback";

    private final VirtualDisks virtualDisks;
    private final ReplicaMarks replicas;
    private final RollbackTurns turns;
    private final Snapshots snapshots;
    private final SnapshotService service;
    private final LoopPlacement placement;
    private final Jobs jobs;

    /** {@code keptAs} is the snapshot that holds what was replaced. It is null if that was a rollback's unfinished work. */
    @Schema(name = "Rollback")
    record Result(
            String virtualDisk, String snapshot, @Nullable String keptAs) {}

    Rollbacks(
            VirtualDisks virtualDisks,
            ReplicaMarks replicas,
            RollbackTurns turns,
            Snapshots snapshots,
            SnapshotService service,
            LoopPlacement placement,
            Jobs jobs) {
        this.virtualDisks = virtualDisks;
        this.replicas = replicas;
        this.turns = turns;
        this.snapshots = snapshots;
        this.service = service;
        this.placement = placement;
        this.jobs = jobs;
    }

    /** For an admin. It is refused at once or not at all, and keeps the present state. */
    Job request(VirtualDisk disk, SnapshotStatus snapshot) {
        replicas.requireOrdinary(disk);
        turns.begin(disk);
        try {
            return jobs.submitAlone(KIND, disk.name(), job -> {
                try {
                    Command.NewSnapshot keep = service.describe(List.of(disk), SnapshotKind.ROLLBACK, null);
                    if (job.cancelled()) {
                        throw new CancellationException();
                    }
                    copyBack(disk, snapshot.id(), keep, new ProgressEstimate(job)::report);
                    return new Result(
                            disk.name(),
                            snapshot.name(),
                            snapshots
                                    .find(disk, keep.name())
                                    .map(SnapshotStatus::name)
                                    .orElse(null));
                } finally {
                    turns.end(disk);
                }
            });
        } catch (RuntimeException e) {
            turns.end(disk);
            throw e;
        }
    }

    /**
     * Returns when it has ended. It is refused while hosts have a session, except to a replica, whose hosts read only its
     * newest snapshot.
     *
     * @param keep what the present state is kept as, or null to give that up
     */
    public void run(VirtualDisk disk, UUID snapshot, Command.@Nullable NewSnapshot keep, DoubleConsumer progress)
            throws InterruptedException {
        turns.begin(disk);
        try {
            copyBack(disk, snapshot, keep, progress);
        } finally {
            turns.end(disk);
        }
    }

    private void copyBack(VirtualDisk disk, UUID snapshot, Command.@Nullable NewSnapshot keep, DoubleConsumer progress)
            throws InterruptedException {
        try {
            LongCommand.run(
                    service.loopOf(disk),
                    new Command.RollBack(disk.id(), snapshot, keep),
                    Void.class,
                    () -> progressOf(disk).ifPresent(fraction -> {
                        if (jobs.isStopping()) {
                            throw new CancellationException();
                        }
                        progress.accept(fraction);
                    }));
        } catch (Refusal refusal) {
            throw progressOf(disk).isEmpty()
                    ? refusal
                    : Refusal.conflict(
                            refusal.code(),
                            "The rollback is held up, and goes on by itself when it can. " + refusal.detail());
        }
    }

    /** Empty until the engine has begun, and after the end. */
    private Optional<Double> progressOf(VirtualDisk disk) {
        return virtualDisks.status(disk.id(), placement.state()).map(VirtualDiskStatus::rollbackProgress);
    }
}
