package io.hotblock.storage.snapshot;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.web.etag.Conditions;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Reads and stores schedules, which the pool's labels keep with each virtual disk. */
@Component
class SnapshotSchedules {
    private final Pools pools;
    private final SnapshotService service;
    private final ReplicaMarks replicas;
    private final LoopPlacement placement;
    private final ObjectLocks locks;

    SnapshotSchedules(
            Pools pools, SnapshotService service, ReplicaMarks replicas, LoopPlacement placement, ObjectLocks locks) {
        this.pools = pools;
        this.service = service;
        this.replicas = replicas;
        this.placement = placement;
        this.locks = locks;
    }

    /** An {@code offline} refusal while its pool is closed. */
    Optional<SnapshotSchedule> of(VirtualDisk disk) {
        return Optional.ofNullable(disk.poolId())
                .flatMap(pools::find)
                .flatMap(pool -> pools.requireStatus(pool, placement.state()).listing(disk.id()))
                .flatMap(listed -> SnapshotSchedule.parse(listed.schedule()));
    }

    SnapshotSchedule require(VirtualDisk disk) {
        return of(disk).orElseThrow(() -> new Refusal(
                HttpStatus.NOT_FOUND,
                "not-found",
                "Virtual disk \"%s\" has no snapshot schedule.".formatted(disk.name())));
    }

    void set(VirtualDisk disk, SnapshotSchedule schedule, Conditions conditions) {
        schedule.keep().checked("keep");
        replicas.requireOrdinary(disk);
        store(disk, schedule.text(), conditions);
    }

    /** The snapshots that it took stay. */
    void delete(VirtualDisk disk, Conditions conditions) {
        require(disk);
        store(disk, "", conditions);
    }

    /** What a schedule's ETag covers. */
    static List<?> settings(VirtualDisk disk, SnapshotSchedule schedule) {
        return List.of(disk.id(), schedule);
    }

    private void store(VirtualDisk disk, String text, Conditions conditions) {
        locks.run(disk.id(), () -> {
            conditions.require(
                    "The snapshot schedule",
                    of(disk).map(present -> settings(disk, present)).orElse(null));
            service.loopOf(disk).control(new Command.SetSchedule(disk.id(), text), Void.class);
        });
    }
}
