package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.Disks;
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
class AutoRebuild {
    private static final Logger log = LoggerFactory.getLogger(AutoRebuild.class);

    private final Pools pools;
    private final PoolMembership members;
    private final HotSpares spares;
    private final Replacements replacements;
    private final Rebuilds rebuilds;
    private final Disks disks;
    private final DiskFinder finder;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final RebuildBackoff backoff = new RebuildBackoff();

    private record Repair(UUID pool) {}

    AutoRebuild(
            Pools pools,
            PoolMembership members,
            HotSpares spares,
            Replacements replacements,
            Rebuilds rebuilds,
            Disks disks,
            DiskFinder finder,
            ObjectLocks locks,
            BackgroundTasks background) {
        this.pools = pools;
        this.members = members;
        this.spares = spares;
        this.replacements = replacements;
        this.rebuilds = rebuilds;
        this.disks = disks;
        this.finder = finder;
        this.locks = locks;
        this.background = background;
    }

    /** Starts what is needed, and returns at once. */
    void reconcile(Pool pool, PoolStatus status) {
        if (status.state() == Health.OFFLINE || locks.isTaken(pool.id())) {
            return;
        }
        if (!members.areRecorded(pool, status)
                || !rebuilds.unwatched(status).isEmpty()
                || pool.members().stream()
                        .anyMatch(member -> standIn(pool, member).isPresent())) {
            background.start(
                    new Repair(pool.id()),
                    () -> locks.run(pool.id(), () -> members.follow(pool.id()).ifPresent(this::repair)));
        }
    }

    private void repair(PoolStatus status) {
        Pool pool = pools.find(status.id()).orElseThrow();
        rebuilds.unwatched(status).forEach(disk -> rebuilds.watch(pool, disk));
        for (Pool.Member member : pool.members()) {
            standIn(pool, member).ifPresent(disk -> {
                backoff.note(disk);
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
        return Stream.concat(itself.stream(), spares.fitting(pool, member.id()).stream())
                .map(Disk::id)
                .filter(backoff::allow)
                .findFirst();
    }
}
