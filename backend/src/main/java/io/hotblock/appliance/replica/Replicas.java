package io.hotblock.appliance.replica;

import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.engine.BlockingIo;
import io.hotblock.engine.Command;
import io.hotblock.engine.EngineView;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.Rollbacks;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.ReplicaDisks;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The virtual disks that are replicas, of those that have been open since the start. Reading never blocks. */
@Component
class Replicas {
    private final VirtualDisks virtualDisks;
    private final ReplicaMarks marks;
    private final ReplicaLosses losses;
    private final ReplicaDisks disks;
    private final VirtualDiskReconciler reconciler;
    private final Snapshots snapshots;
    private final Rollbacks rollbacks;
    private final ObjectLocks locks;

    /** Not the virtual disk's own lock, which must stay free for a reopening. It is taken before that. */
    private record Key(UUID replica) {}

    Replicas(
            VirtualDisks virtualDisks,
            ReplicaMarks marks,
            ReplicaLosses losses,
            ReplicaDisks disks,
            VirtualDiskReconciler reconciler,
            Snapshots snapshots,
            Rollbacks rollbacks,
            ObjectLocks locks) {
        this.virtualDisks = virtualDisks;
        this.marks = marks;
        this.losses = losses;
        this.disks = disks;
        this.reconciler = reconciler;
        this.snapshots = snapshots;
        this.rollbacks = rollbacks;
        this.locks = locks;
    }

    /** In the order of their names. */
    List<VirtualDisk> all() {
        return marks.ids().stream()
                .flatMap(id -> virtualDisks.find(id).stream())
                .sorted(Comparator.comparing(VirtualDisk::name))
                .toList();
    }

    Optional<Replica> of(VirtualDisk disk) {
        return marks.textOf(disk.id())
                .map(Replica::parse)
                .map(replica -> losses.has(disk.id()) ? replica.with(null) : replica);
    }

    Replica require(VirtualDisk disk) {
        return of(disk).orElseThrow(() ->
                Refusal.conflict("not-a-replica", "Virtual disk \"%s\" is not a replica.".formatted(disk.name())));
    }

    /** None while its pool is offline. */
    List<SnapshotStatus> snapshotsInReach(VirtualDisk disk) {
        try {
            return snapshots.of(disk);
        } catch (Refusal offline) {
            return List.of();
        }
    }

    /** One change at a time. {@code change} gets the record as it stands by then. */
    <T> T change(UUID id, Function<VirtualDisk, T> change) {
        return locks.call(
                new Key(id),
                () -> change.apply(virtualDisks.find(id).orElseThrow(() -> Refusal.notFound("virtual disk", id))));
    }

    /** A loss of dirty data is accepted under the virtual disk's own lock, and not the replica's. */
    <T> T betweenLosses(UUID id, Supplier<T> work) {
        return locks.call(id, work);
    }

    /** Since it was last saved. */
    void requireNoNewLoss(UUID id) {
        if (losses.has(id)) {
            throw Refusal.conflict(Inbound.TRANSFER_ENDED, "The replica has just lost dirty data.");
        }
    }

    VirtualDisk create(Inbound.Offer offer, Replica replica) {
        return disks.create(offer.source().name(), offer.pool(), offer.source().sizeBytes(), true, replica.text());
    }

    void save(VirtualDisk disk, Replica replica) {
        if (losses.has(disk.id()) || !of(disk).equals(Optional.of(replica))) {
            disks.setText(disk, replica.text());
            losses.remove(disk.id());
        }
    }

    /** Has the virtual disk itself hold exactly this snapshot, or zeros. Whatever else it was sent is given up. */
    void reset(VirtualDisk disk, @Nullable UUID snapshot, DoubleConsumer progress) {
        Replica replica = require(disk);
        if (snapshot != null && replica.isAt(snapshot)) {
            return;
        }
        locks.markLong(
                new Key(disk.id()), "Replica \"%s\" is being put back to a whole snapshot.".formatted(disk.name()));
        save(disk, replica.with(null));
        if (snapshot == null) {
            clear(disk);
            return;
        }
        try {
            rollbacks.run(disk, snapshot, null, progress);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        }
    }

    /** The next run then starts from its base. */
    void forgetProgress(UUID id) {
        if (marks.isReplica(id)) {
            losses.add(id);
        }
    }

    void makeOrdinary(VirtualDisk disk) {
        disks.setText(disk, "");
    }

    private void clear(VirtualDisk disk) {
        try (var view = EngineView.open(reconciler.requireOpen(disk).binding(), new Command.OpenReceiver(disk.id()))) {
            var io = new BlockingIo(view.handle(), 1);
            io.zero(0, view.handle().sizeBytes());
            io.flush();
        }
    }
}
