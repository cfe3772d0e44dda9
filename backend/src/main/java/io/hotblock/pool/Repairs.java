package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Health;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Fills the places of members that are out: with the member itself if it was only away, or else with a spare. One that
 * failed with errors is not tried again unless the admin asks.
 */
@Component
class Repairs {
    private static final Logger log = LoggerFactory.getLogger(Repairs.class);

    private final Pools pools;
    private final Members members;
    private final Spares spares;
    private final Replacements replacements;
    private final Rebuilds rebuilds;
    private final Disks disks;
    private final DiskFinder finder;
    private final Turns turns;
    private final Chores chores;
    private final Attempts attempts = new Attempts();

    private record Repair(UUID pool) {}

    Repairs(
            Pools pools,
            Members members,
            Spares spares,
            Replacements replacements,
            Rebuilds rebuilds,
            Disks disks,
            DiskFinder finder,
            Turns turns,
            Chores chores) {
        this.pools = pools;
        this.members = members;
        this.spares = spares;
        this.replacements = replacements;
        this.rebuilds = rebuilds;
        this.disks = disks;
        this.finder = finder;
        this.turns = turns;
        this.chores = chores;
    }

    /** Starts what is needed, and returns at once. */
    void tend(Pool pool, PoolStatus status) {
        if (status.state() == Health.OFFLINE || turns.isTaken(pool.id())) {
            return;
        }
        if (!members.areRecorded(pool, status)
                || !rebuilds.unwatched(status).isEmpty()
                || pool.members().stream()
                        .anyMatch(member -> standIn(pool, member).isPresent())) {
            chores.start(
                    new Repair(pool.id()),
                    () -> turns.run(pool.id(), () -> members.follow(pool.id()).ifPresent(this::repair)));
        }
    }

    private void repair(PoolStatus status) {
        Pool pool = pools.find(status.id()).orElseThrow();
        rebuilds.unwatched(status).forEach(disk -> rebuilds.watch(pool, disk));
        for (Pool.Member member : pool.members()) {
            standIn(pool, member).ifPresent(disk -> {
                attempts.note(disk);
                try {
                    replacements.start(pool, member.id(), disk, false, true);
                } catch (Refusal refusal) {
                    log.warn("Pool {} cannot take in {} now: {}", pool.name(), disks.nameOf(disk), refusal.detail());
                }
            });
        }
    }

    /** The disk to try next in this member's place, if it is out. */
    private Optional<UUID> standIn(Pool pool, Pool.Member member) {
        if (!member.state().isOut()) {
            return Optional.empty();
        }
        Optional<Disk> itself = disks.find(member.id())
                .filter(disk -> member.state() != MemberState.FAILED
                        && disk.refusalToOverwrite(pool.id(), false).isEmpty()
                        && finder.absence(disk).isEmpty());
        return Stream.concat(itself.stream(), spares.present(pool).stream())
                .map(Disk::id)
                .filter(attempts::allow)
                .findFirst();
    }
}
