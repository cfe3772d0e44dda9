package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.pool.PoolEvents.PoolDeleted;
import jakarta.annotation.PreDestroy;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Adds up the pages that each disk of a pool has had wrong, and those of the pool's metadata, which the engine counts
 * anew at each opening. Errors are <em>recent</em> until a whole scrub has found no more. Reading never blocks.
 */
@Component
public class RepairCounts {

    private final PerPoolRecords<Counts> records;

    /** The metadata's go by the pool's own id. A disk's end when it leaves the pool. */
    record Counts(Map<UUID, Tally> tallies) {}

    /**
     * @param seen the engine's count, in the opening that had this {@code epoch}
     * @param beforeScrub the total when the latest scrub began
     * @param settled the total when a scrub last added nothing to it
     */
    record Tally(long epoch, long seen, long total, long beforeScrub, long settled) {

        static final Tally NONE = new Tally(0, 0, 0, 0, 0);

        /**
         * A status may be a little out of date, so a lower count is believed only of a disk that is out or rejoining.
         */
        Tally counting(long newEpoch, long count, boolean mayStartAnew) {
            long known = newEpoch != epoch || (mayStartAnew && count < seen) ? 0 : seen;
            return new Tally(
                    newEpoch, Math.max(known, count), total + Math.max(0, count - known), beforeScrub, settled);
        }

        Tally atStartOfScrub() {
            return new Tally(epoch, seen, total, total, settled);
        }

        Tally atEndOfScrub() {
            return total == beforeScrub ? new Tally(epoch, seen, total, total, total) : this;
        }
    }

    RepairCounts(ConfigTables tables) {
        records = new PerPoolRecords<>(tables, "pool_repairs", Counts.class, "the pools' checksum errors");
    }

    long ofDisk(UUID pool, UUID disk) {
        return tally(pool, disk).total();
    }

    long ofMetadata(UUID pool) {
        return tally(pool, pool).total();
    }

    public long recentOfDisk(UUID pool, UUID disk) {
        Tally tally = tally(pool, disk);
        return tally.total() - tally.settled();
    }

    public long recentOfMetadata(UUID pool) {
        return recentOfDisk(pool, pool);
    }

    void note(PoolStatus status) {
        note(status, UnaryOperator.identity());
    }

    void scrubBegins(PoolStatus status) {
        note(status, Tally::atStartOfScrub);
    }

    void scrubEnded(PoolStatus status) {
        note(status, Tally::atEndOfScrub);
    }

    private synchronized void note(PoolStatus status, UnaryOperator<Tally> then) {
        UUID pool = status.id();
        Map<UUID, Tally> next = new HashMap<>();
        next.put(pool, tally(pool, pool).counting(status.epoch(), status.repairedMetadataPages(), false));
        for (DiskStatus disk : status.disks()) {
            next.put(
                    disk.id(),
                    tally(pool, disk.id())
                            .counting(status.epoch(), disk.checksumErrors(), disk.state() != MemberState.ONLINE));
        }
        next.values().removeIf(tally -> tally.total() == 0);
        next.replaceAll((id, tally) -> then.apply(tally));
        if (!next.isEmpty() || records.of(pool).isPresent()) {
            records.put(pool, new Counts(next));
        }
    }

    private Tally tally(UUID pool, UUID id) {
        return records.of(pool).map(counts -> counts.tallies().get(id)).orElse(Tally.NONE);
    }

    @EventListener
    void on(PoolDeleted event) {
        records.forget(event.id());
    }

    @PreDestroy
    void close() {
        records.close();
    }
}
