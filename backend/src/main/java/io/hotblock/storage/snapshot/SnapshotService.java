package io.hotblock.storage.snapshot;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Changes;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.SnapshotLocks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.SnapshotsDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.time.Clock;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Takes, locks and deletes snapshots. Taking and deleting need no virtual disk's lock, so a long change of a cache holds
 * up no schedule.
 */
@Component
public class SnapshotService {
    static final int MOST_AT_ONCE = 64;

    private static final Logger log = LoggerFactory.getLogger(SnapshotService.class);
    private static final Period LONGEST_LOCK = Period.ofYears(1);
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final Snapshots snapshots;
    private final VirtualDiskReconciler reconciler;
    private final SnapshotLocks snapshotLocks;
    private final ObjectLocks locks;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final ReplicaMarks replicas;

    /** Held from the choice of a name until the snapshot has it. */
    private record Naming(UUID virtualDisk) {}

    SnapshotService(
            Snapshots snapshots,
            VirtualDiskReconciler reconciler,
            SnapshotLocks snapshotLocks,
            ObjectLocks locks,
            Clock clock,
            ApplicationEventPublisher events,
            ReplicaMarks replicas) {
        this.snapshots = snapshots;
        this.reconciler = reconciler;
        this.snapshotLocks = snapshotLocks;
        this.locks = locks;
        this.clock = clock;
        this.events = events;
        this.replicas = replicas;
    }

    /**
     * A snapshot of the present for these virtual disks, yet to be taken. Without {@code name} it gets one such as
     * "manual-20301231-180000", which none of them has.
     */
    public Command.NewSnapshot describe(List<VirtualDisk> disks, SnapshotKind kind, @Nullable String name) {
        Instant now = clock.instant();
        String chosen = name;
        if (chosen == null) {
            Set<String> taken = disks.stream()
                    .flatMap(disk -> snapshots.of(disk).stream())
                    .map(SnapshotStatus::name)
                    .collect(Collectors.toSet());
            String stem = kind.word() + "-" + STAMP.format(now);
            chosen = stem;
            for (int number = 2; taken.contains(chosen); number++) {
                chosen = stem + "-" + number;
            }
        }
        return new Command.NewSnapshot(UUID.randomUUID(), chosen, kind.word(), now.toEpochMilli());
    }

    /** For an admin. Returns its name. */
    String takeByHand(List<VirtualDisk> disks, @Nullable String name) {
        disks.forEach(replicas::requireOrdinary);
        Supplier<String> taking = () -> {
            Command.NewSnapshot snapshot = describe(disks, SnapshotKind.MANUAL, name);
            take(disks, snapshot);
            return snapshot.name();
        };
        return name != null ? taking.get() : locks.call(new Naming(disks.get(0).id()), taking);
    }

    /** Takes one snapshot of all these virtual disks at one instant, or of none. Replicas are not refused. */
    public void take(List<VirtualDisk> disks, Command.NewSnapshot snapshot) {
        if (!snapshot.name().matches(NameRules.PATTERN)) {
            throw Refusal.invalid("name", "The name " + NameRules.MESSAGE + ".");
        }
        for (VirtualDisk disk : disks) {
            loopOf(disk);
            if (snapshots.find(disk, snapshot.name()).isPresent()) {
                throw Refusal.conflict(
                                Outcome.ALREADY_EXISTS.code(),
                                "Virtual disk \"%s\" already has a snapshot \"%s\"."
                                        .formatted(disk.name(), snapshot.name()))
                        .onField("name");
            }
        }
        var command =
                new Command.TakeSnapshot(disks.stream().map(VirtualDisk::id).toList(), snapshot);
        loopOf(disks.get(0)).control(command, Void.class);
    }

    /** For an admin, who may not delete the snapshot that a replica's hosts read. */
    void deleteByHand(VirtualDisk disk, SnapshotStatus snapshot) {
        if (replicas.isReplica(disk.id())
                && Snapshots.newestWhole(snapshots.of(disk))
                        .filter(newest -> newest.id().equals(snapshot.id()))
                        .isPresent()) {
            throw Refusal.conflict(
                    Outcome.READ_ONLY.code(),
                    "Snapshot \"%s\" is what the replica \"%s\" holds now. Promote the replica first, or delete it."
                            .formatted(snapshot.name(), disk.name()));
        }
        delete(disk, List.of(snapshot));
    }

    /** Deletes all of these, or none. */
    public void delete(VirtualDisk disk, List<SnapshotStatus> doomed) {
        doomed.stream().filter(snapshots::isLocked).findFirst().ifPresent(locked -> {
            throw locked(locked, "and cannot be deleted before then");
        });
        List<UUID> ids = doomed.stream().map(SnapshotStatus::id).toList();
        loopOf(disk).control(new Command.DeleteSnapshots(disk.id(), ids, clock.millis()), Void.class);
        events.publishEvent(new SnapshotsDeleted(disk.id(), disk.name(), ids));
    }

    /** Applies {@code keep} to those of its snapshots that are {@code governed}. Locked ones stay besides. */
    public void prune(VirtualDisk disk, Retention keep, Predicate<SnapshotStatus> governed) {
        List<SnapshotStatus> doomed = keep
                .surplus(snapshots.of(disk).stream().filter(governed).toList())
                .stream()
                .filter(snapshot -> !snapshots.isLocked(snapshot))
                .toList();
        if (!doomed.isEmpty()) {
            delete(disk, doomed);
            log.info(
                    "Retention has deleted the snapshots {} of {}.",
                    doomed.stream().map(SnapshotStatus::name).toList(),
                    disk.name());
        }
    }

    /** Locks a snapshot, or extends its lock. */
    public void lock(VirtualDisk disk, SnapshotStatus snapshot, Instant until) {
        Instant now = clock.instant();
        if (until.isAfter(now.atOffset(ZoneOffset.UTC).plus(LONGEST_LOCK).toInstant())) {
            throw Refusal.invalid("lockedUntil", "A lock can end at most a year from now. Extend it later.");
        }
        if (snapshots.isLocked(snapshot) && until.isBefore(Instant.ofEpochMilli(snapshot.lockedUntil()))) {
            throw locked(snapshot, "and a lock can only be extended").onField("lockedUntil");
        }
        if (!until.isAfter(now)) {
            throw Refusal.invalid("lockedUntil", "A lock must end in the future.");
        }
        locks.run(disk.id(), () -> {
            EngineLoop loop = loopOf(disk);
            snapshotLocks.extend(disk.id(), until.toEpochMilli());
            loop.control(new Command.LockSnapshot(disk.id(), snapshot.id(), until.toEpochMilli()), Void.class);
        });
    }

    /**
     * Up to {@code limit} ranges in which two snapshots may differ, or without {@code since} those that are no holes. There
     * may be more even after an empty list.
     */
    public Changes changes(VirtualDisk disk, UUID snapshot, @Nullable UUID since, long fromBytes, int limit) {
        return loopOf(disk)
                .control(new Command.SnapshotChanges(disk.id(), snapshot, since, fromBytes, limit), Changes.class);
    }

    /** Refuses a virtual disk that can have no snapshots, or is not open. */
    public EngineLoop loopOf(VirtualDisk disk) {
        if (disk.poolId() == null) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST,
                    Outcome.NOT_SUPPORTED.code(),
                    disk.rbd() != null
                            ? "Virtual disk \"%s\" is on a Ceph RBD image, so it has no snapshots here."
                                    .formatted(disk.name())
                            : "Virtual disk \"%s\" is on an adopted disk. Move it into a pool to take snapshots of it."
                                    .formatted(disk.name()));
        }
        return reconciler.requireOpen(disk).loop();
    }

    private static Refusal locked(SnapshotStatus snapshot, String consequence) {
        return Refusal.conflict(
                Outcome.SNAPSHOT_LOCKED.code(),
                "Snapshot \"%s\" is locked until %s, %s."
                        .formatted(
                                snapshot.name(),
                                Wording.time(Instant.ofEpochMilli(snapshot.lockedUntil())),
                                consequence));
    }
}
