package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Outcome;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskKept;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRollingBack;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** The virtual disks that are being rolled back on somebody's request. Hosts and other changes are kept out meanwhile. */
@Component
public class RollbackTurns {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Moves moves;
    private final ReplicaMarks replicas;
    private final ObjectLocks locks;
    private final ApplicationEventPublisher events;
    private final Set<UUID> running = ConcurrentHashMap.newKeySet();

    RollbackTurns(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Moves moves,
            ReplicaMarks replicas,
            ObjectLocks locks,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.moves = moves;
        this.replicas = replicas;
        this.locks = locks;
        this.events = events;
    }

    /** Unless it is refused, {@link #end} must follow. A replica's hosts may stay: they read only its newest snapshot. */
    public void begin(VirtualDisk named) {
        locks.run(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            requireNone(disk);
            moves.requireNone(disk);
            reconciler.requireServing(disk);
            if (!replicas.isReplica(disk.id())) {
                events.publishEvent(new VirtualDiskRollingBack(disk.id(), disk.name()));
            }
            running.add(disk.id());
        });
    }

    public void end(VirtualDisk disk) {
        try {
            events.publishEvent(new VirtualDiskKept(disk.id(), disk.name()));
        } finally {
            running.remove(disk.id());
        }
    }

    /** The caller holds its lock. */
    void requireNone(VirtualDisk disk) {
        if (running.contains(disk.id())) {
            throw Refusal.conflict(
                    Outcome.BUSY.code(),
                    "Virtual disk \"%s\" is being rolled back. Wait for that job.".formatted(disk.name()));
        }
    }
}
