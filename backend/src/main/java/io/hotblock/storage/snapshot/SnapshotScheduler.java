package io.hotblock.storage.snapshot;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Takes and prunes the snapshots that schedules ask for. The pool's labels hold all that it needs, so it goes on after a
 * restart, a move or an import. What it remembers lets it tell that a closed virtual disk misses its snapshots.
 */
@Component
public class SnapshotScheduler {
    private static final Logger log = LoggerFactory.getLogger(SnapshotScheduler.class);

    private final VirtualDisks virtualDisks;
    private final ReplicaMarks replicas;
    private final Snapshots snapshots;
    private final SnapshotService service;
    private final SnapshotSchedules schedules;
    private final BackgroundTasks background;
    private final Clock clock;
    private final SnapshotScheduleMeters meters;
    private final Passes passes;
    private final Map<UUID, Progress> progress = new ConcurrentHashMap<>();

    /**
     * How a schedule is doing.
     *
     * @param dueSince since when a snapshot, or the pruning after it, has been waiting
     * @param failure why the last attempt failed
     */
    public record Standing(
            @Nullable Instant lastAt,
            @Nullable Instant dueSince,
            @Nullable Refusal failure) {}

    /** One for as long as a schedule stays the same. The rounds and one attempt at a time write to it. */
    private static final class Progress {
        final SnapshotSchedule schedule;
        volatile @Nullable Instant lastAt;
        volatile @Nullable Instant dueSince;
        volatile @Nullable Refusal failure;

        Progress(SnapshotSchedule schedule) {
            this.schedule = schedule;
        }

        Standing standing() {
            return new Standing(lastAt, dueSince, failure);
        }
    }

    /** Of a virtual disk; or of a pool, for the lane that its virtual disks share. */
    private record Attempt(UUID id) {}

    SnapshotScheduler(
            VirtualDisks virtualDisks,
            ReplicaMarks replicas,
            Snapshots snapshots,
            SnapshotService service,
            SnapshotSchedules schedules,
            BackgroundTasks background,
            Clock clock,
            SnapshotScheduleMeters meters) {
        this.virtualDisks = virtualDisks;
        this.replicas = replicas;
        this.snapshots = snapshots;
        this.service = service;
        this.schedules = schedules;
        this.background = background;
        this.clock = clock;
        this.meters = meters;
        passes = virtualDisks.newPasses();
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        boolean mayHaveChanged = passes.isDue(engineState.revision());
        if (mayHaveChanged) {
            follow(engineState);
        }
        Instant now = clock.instant();
        progress.forEach((id, state) -> {
            if (state.dueSince == null && state.schedule.isDue(state.lastAt, now)) {
                state.dueSince = now;
                background.hurry(new Attempt(id));
            }
            if (state.dueSince != null) {
                passes.again();
                virtualDisks.find(id).filter(disk -> virtualDisks.isOpen(id)).ifPresent(disk -> start(disk, state));
            }
        });
        if (mayHaveChanged) {
            Map<String, Standing> byName = new HashMap<>();
            progress.forEach(
                    (id, state) -> virtualDisks.find(id).ifPresent(disk -> byName.put(disk.name(), state.standing())));
            meters.publish(byName);
        }
    }

    private void start(VirtualDisk due, Progress state) {
        background.retry(
                new Attempt(due.id()),
                new Attempt(due.poolId()),
                () -> virtualDisks.find(due.id()).ifPresent(disk -> attempt(disk, state)));
    }

    /** The virtual disks whose snapshots are due, or have failed. */
    public Set<UUID> waiting() {
        return progress.entrySet().stream()
                .filter(entry -> entry.getValue().dueSince != null || entry.getValue().failure != null)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private void follow(EngineState engineState) {
        for (PoolStatus pool : engineState.pools().values()) {
            for (VirtualDiskSummary listed : pool.virtualDisks()) {
                if (virtualDisks
                        .find(listed.id())
                        .filter(disk -> pool.id().equals(disk.poolId()))
                        .isPresent()) {
                    follow(listed);
                }
            }
        }
        progress.keySet().removeIf(id -> virtualDisks.find(id).isEmpty());
    }

    /** Empty without a schedule that is in force. Never blocks. */
    public Optional<Standing> standingOf(UUID virtualDisk) {
        return Optional.ofNullable(progress.get(virtualDisk)).map(Progress::standing);
    }

    /** When the newest of its scheduled snapshots was taken. */
    Optional<Instant> lastTaken(VirtualDisk disk) {
        return snapshots.of(disk).stream()
                .filter(SnapshotKind.SCHEDULE::took)
                .reduce((older, newer) -> newer)
                .map(snapshot -> Instant.ofEpochMilli(snapshot.createdAt()));
    }

    private void follow(VirtualDiskSummary listed) {
        SnapshotSchedule schedule = listed.replica().isEmpty()
                ? SnapshotSchedule.parse(listed.schedule()).orElse(null)
                : null;
        if (schedule == null) {
            progress.remove(listed.id());
        } else {
            progress.compute(
                    listed.id(),
                    (id, state) -> state != null && state.schedule.equals(schedule) ? state : new Progress(schedule));
        }
    }

    private void attempt(VirtualDisk disk, Progress state) {
        try {
            // The round may have seen a schedule that has been changed since.
            if (replicas.isReplica(disk.id()) || !schedules.of(disk).equals(Optional.of(state.schedule))) {
                return;
            }
            if (state.lastAt == null) {
                state.lastAt = lastTaken(disk).orElse(null);
            }
            if (state.schedule.isDue(state.lastAt, clock.instant())) {
                take(disk, state);
            }
            service.prune(disk, state.schedule.keep(), SnapshotKind.SCHEDULE::took);
            state.failure = null;
            state.dueSince = null;
        } catch (Refusal refusal) {
            // A move or a rollback ends by itself. If it takes long, the snapshot is overdue.
            Refusal failure = refusal.code().equals(Outcome.BUSY.code()) ? null : refusal;
            if (failure != null && state.failure == null) {
                log.warn(
                        "The snapshot schedule of {} has failed, and is tried again: {}",
                        disk.name(),
                        refusal.detail());
            }
            state.failure = failure;
        }
    }

    private void take(VirtualDisk disk, Progress state) {
        // A retention that was made shorter may be what makes room.
        service.prune(disk, state.schedule.keep(), SnapshotKind.SCHEDULE::took);
        Command.NewSnapshot snapshot = service.describe(List.of(disk), SnapshotKind.SCHEDULE, null);
        service.take(List.of(disk), snapshot);
        state.lastAt = Instant.ofEpochMilli(snapshot.createdAt());
    }
}
