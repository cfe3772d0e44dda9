package io.hotblock.storage.disk;

import io.hotblock.engine.Format;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.text.Wording;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Keeps the disks of a pool from being overwritten while their labels list a locked snapshot, also if it is not imported. */
@Component
public class LockedLabels {
    private static final Logger log = LoggerFactory.getLogger(LockedLabels.class);

    private final Prober prober;
    private final Devices devices;
    private final DiskStore store;
    private final Clock clock;
    private final Map<UUID, Lock> lastRead = new ConcurrentHashMap<>();

    private record Lock(UUID pool, String poolName, Instant until) {}

    LockedLabels(Prober prober, Devices devices, DiskStore store, Clock clock) {
        this.prober = prober;
        this.devices = devices;
        this.store = store;
        this.clock = clock;
    }

    /** Reads the labels of those of a pool's disks that are there. */
    public Optional<Instant> lockedUntil(UUID pool, List<Disk> members) {
        return members.stream()
                .filter(disk ->
                        disk.isLabelledFor(pool) && store.presence(disk.id()).isOnline())
                .flatMap(disk -> read(disk.path()).stream())
                .filter(lock -> lock.pool().equals(pool))
                .map(Lock::until)
                .findFirst();
    }

    /** For a free disk that has just been probed. */
    void examine(Disk disk) {
        Optional<Lock> lock = Content.POOL_MEMBER.equals(disk.content().kind()) ? read(disk.path()) : Optional.empty();
        lock.ifPresentOrElse(found -> lastRead.put(disk.id(), found), () -> lastRead.remove(disk.id()));
    }

    /** Why only its own pool can have the disk, as it was last examined. Reads no disk. */
    Optional<Refusal> obstacle(Disk disk, DiskUse use) {
        return Optional.ofNullable(lastRead.get(disk.id()))
                .filter(lock -> disk.isLabelledFor(lock.pool()) && !lock.pool().equals(use.id()) && binds(lock))
                .map(lock -> refusal(disk.path(), lock).with("disk", disk.id()));
    }

    /** Before the label at a request's path is ignored, which would let anything overwrite it. */
    void requireNone(String path) {
        read(devices.require(path).path()).filter(this::binds).ifPresent(lock -> {
            throw refusal(path, lock).onField("ignoreLabel");
        });
    }

    /** A pool that is here has claimed the disks that it needs. Any other with its label has been replaced. */
    private boolean binds(Lock lock) {
        return lock.until().isAfter(clock.instant())
                && store.all().stream()
                        .noneMatch(disk -> disk.use() != null && disk.use().id().equals(lock.pool()));
    }

    private Optional<Lock> read(String path) {
        Format.Label label;
        try {
            label = prober.inspect(path).label();
        } catch (Refusal unreadable) {
            log.debug("No lock can be read from {}: {}", path, unreadable.detail());
            return Optional.empty();
        }
        return Optional.ofNullable(label)
                .map(found -> found.role().pool())
                .flatMap(pool -> pool.virtualDisks().stream()
                        .flatMap(disk -> SnapshotRecords.lockedUntil(disk).stream())
                        .max(Comparator.naturalOrder())
                        .filter(clock.instant()::isBefore)
                        .map(until -> new Lock(pool.id(), pool.name(), until)));
    }

    private static Refusal refusal(String path, Lock lock) {
        return Refusal.conflict(
                Outcome.SNAPSHOT_LOCKED.code(),
                "The disk %s is part of the pool \"%s\", which has a snapshot that is locked until %s. Import that pool, or choose another disk."
                        .formatted(path, lock.poolName(), Wording.time(lock.until())));
    }
}
