package io.hotblock.appliance.replica;

import io.hotblock.appliance.transfer.Lineage;
import io.hotblock.engine.Command;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.ProgressEstimate;
import io.hotblock.storage.snapshot.Retention;
import io.hotblock.storage.snapshot.SnapshotKind;
import io.hotblock.storage.snapshot.SnapshotService;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.RollbackTurns;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Makes replicas writable, and writable virtual disks replicas. Neither loses what a host has written or could read. */
@Component
class Promotions {
    private static final Logger log = LoggerFactory.getLogger(Promotions.class);

    private final Replicas replicas;
    private final Transfers transfers;
    private final VirtualDiskReconciler reconciler;
    private final Snapshots snapshots;
    private final SnapshotService snapshotService;
    private final RollbackTurns turns;
    private final Jobs jobs;

    /** {@code snapshot} is what the virtual disk now holds. */
    record Promotion(String snapshot) {}

    /** {@code keptAs} holds its last writable state. It is null if it was a replica already. */
    record Demotion(@Nullable String keptAs) {}

    Promotions(
            Replicas replicas,
            Transfers transfers,
            VirtualDiskReconciler reconciler,
            Snapshots snapshots,
            SnapshotService snapshotService,
            RollbackTurns turns,
            Jobs jobs) {
        this.replicas = replicas;
        this.transfers = transfers;
        this.reconciler = reconciler;
        this.snapshots = snapshots;
        this.snapshotService = snapshotService;
        this.turns = turns;
        this.jobs = jobs;
    }

    Job promote(VirtualDisk named) {
        newestOf(named);
        return jobs.submit(
                "promotion",
                named.name(),
                job -> replicas.change(named.id(), disk -> {
                    SnapshotStatus newest = newestOf(disk);
                    transfers.end(disk.id());
                    putBack(disk, newest, job);
                    replicas.makeOrdinary(disk);
                    log.info("Virtual disk \"{}\" is promoted, as of snapshot \"{}\".", disk.name(), newest.name());
                    return new Promotion(newest.name());
                }));
    }

    /** A replica forgets its source and its token, so that any sender with a common snapshot can claim it. */
    Job demote(VirtualDisk named) {
        requireHistory(named);
        return jobs.submit(
                "demotion",
                named.name(),
                job -> replicas.change(named.id(), disk -> {
                    requireHistory(disk);
                    Optional<Replica> replica = replicas.of(disk);
                    if (replica.isEmpty()) {
                        return new Demotion(demoteNow(disk));
                    }
                    transfers.end(disk.id());
                    replicas.save(disk, replica.get().unclaimed());
                    return new Demotion(null);
                }));
    }

    /**
     * Returns the snapshot that keeps its present state. Hosts are kept out from before that until it is read-only, as for
     * the rollback that its first run will be. The caller holds the replica's lock.
     */
    String demoteNow(VirtualDisk disk) {
        turns.begin(disk);
        try {
            Command.NewSnapshot kept = snapshotService.describe(List.of(disk), SnapshotKind.ROLLBACK, null);
            snapshotService.take(List.of(disk), kept);
            // So that a limited token cannot have its history pruned.
            List<SnapshotStatus> history = snapshots.of(disk).stream()
                    .filter(SnapshotKind.REPLICATION::took)
                    .toList();
            replicas.save(disk, Replica.UNCLAIMED.keeping(Retention.covering(history)));
            log.info(
                    "Virtual disk \"{}\" is now a replica. Snapshot \"{}\" keeps what it held.",
                    disk.name(),
                    kept.name());
            return kept.name();
        } finally {
            turns.end(disk);
        }
    }

    private SnapshotStatus newestOf(VirtualDisk disk) {
        reconciler.requireServing(disk);
        replicas.require(disk);
        return Snapshots.newestWhole(snapshots.of(disk))
                .orElseThrow(() -> Refusal.conflict(
                        "replica-incomplete",
                        "Replica \"%s\" has no whole snapshot. Let a run of its source finish first."
                                .formatted(disk.name())));
    }

    private void putBack(VirtualDisk disk, SnapshotStatus snapshot, JobContext job) {
        try {
            replicas.reset(disk, snapshot.id(), new ProgressEstimate(job)::report);
        } catch (Refusal refusal) {
            throw refusal.code().equals(Outcome.NOT_ENOUGH_SPACE.code())
                    ? Refusal.conflict(
                            refusal.code(),
                            "%s A clone of snapshot \"%s\" needs no room.".formatted(refusal.detail(), snapshot.name()))
                    : refusal;
        }
    }

    private void requireHistory(VirtualDisk disk) {
        reconciler.requireServing(disk);
        if (snapshots.of(disk).stream().noneMatch(Lineage::canBeBase)) {
            throw Refusal.conflict(
                    "never-replicated",
                    "Virtual disk \"%s\" has no snapshot from replication, so no source could build on it."
                            .formatted(disk.name()));
        }
    }
}
