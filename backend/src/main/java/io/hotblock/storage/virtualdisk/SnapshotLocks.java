package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import java.sql.ResultSet;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Until when each virtual disk must be kept, for the sake of a locked snapshot. A lock is stored here before the engine
 * hears of it, and follows the labels afterwards, so that it also holds while the pool is offline.
 */
@Component
public class SnapshotLocks {
    private final ConfigTables tables;
    private final LoopPlacement placement;
    private final Clock clock;
    private final Map<UUID, Long> untilMillis = new ConcurrentHashMap<>();

    SnapshotLocks(ConfigTables tables, LoopPlacement placement, Clock clock) {
        this.tables = tables;
        this.placement = placement;
        this.clock = clock;
        tables.read("select * from snapshot_lock").query((ResultSet row) -> {
            untilMillis.put(row.getObject("virtual_disk_id", UUID.class), row.getLong("locked_until_millis"));
        });
    }

    /** The end of its latest lock, unless that has passed. Never blocks. */
    Optional<Instant> until(UUID virtualDisk) {
        return Optional.ofNullable(untilMillis.get(virtualDisk))
                .map(Instant::ofEpochMilli)
                .filter(clock.instant()::isBefore);
    }

    /** The same by the labels of the pools that are open, whether it is a virtual disk there or a part of a move. */
    Optional<Instant> labelledUntil(UUID virtualDisk) {
        return placement.state().pools().values().stream()
                .flatMap(pool -> pool.listing(virtualDisk).stream())
                .flatMap(listed -> until(listed).stream())
                .max(Comparator.naturalOrder());
    }

    Optional<Instant> until(VirtualDiskSummary listed) {
        return Optional.ofNullable(labelled(listed)).map(Instant::ofEpochMilli).filter(clock.instant()::isBefore);
    }

    /** Refuses to let a virtual disk go that has a locked snapshot. The caller holds its lock. */
    void requireNone(VirtualDisk disk) {
        labelledUntil(disk.id()).or(() -> until(disk.id())).ifPresent(end -> {
            throw refusal(disk.name(), end);
        });
    }

    static Refusal refusal(String virtualDisk, Instant end) {
        return Refusal.conflict(
                Outcome.SNAPSHOT_LOCKED.code(),
                "Virtual disk \"%s\" has a snapshot that is locked until %s, and cannot be deleted before then."
                        .formatted(virtualDisk, Wording.time(end)));
    }

    /** The caller holds the virtual disk's lock. */
    public void extend(UUID virtualDisk, long millis) {
        if (millis > untilMillis.getOrDefault(virtualDisk, Long.MIN_VALUE)) {
            store(virtualDisk, millis);
        }
    }

    boolean agreesWith(VirtualDiskSummary listed) {
        return Objects.equals(untilMillis.get(listed.id()), labelled(listed));
    }

    /** For a pool whose labels can be believed. The caller holds the virtual disk's lock. */
    void follow(VirtualDiskSummary listed) {
        if (!agreesWith(listed)) {
            store(listed.id(), labelled(listed));
        }
    }

    /** Its row went with the virtual disk's. */
    @EventListener
    void on(VirtualDiskDeleted event) {
        untilMillis.remove(event.id());
    }

    private static @Nullable Long labelled(VirtualDiskSummary listed) {
        return Listings.historyOf(listed).lockedUntil();
    }

    private void store(UUID virtualDisk, @Nullable Long millis) {
        if (millis == null) {
            tables.write(jdbc -> jdbc.sql("delete from snapshot_lock where virtual_disk_id = ?")
                    .param(virtualDisk)
                    .update());
            untilMillis.remove(virtualDisk);
        } else {
            tables.write(jdbc -> jdbc.sql("merge into snapshot_lock key (virtual_disk_id) values (?, ?)")
                    .params(virtualDisk, millis)
                    .update());
            untilMillis.put(virtualDisk, millis);
        }
    }
}
