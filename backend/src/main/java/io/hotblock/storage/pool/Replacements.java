package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.GroupStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.PoolEvents.DiskReplaced;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Puts one disk in another's place, by a copy or a rebuild. The new one is claimed first; {@link PoolMembership} then settles who has which. */
@Component
class Replacements {
    private static final Logger log = LoggerFactory.getLogger(Replacements.class);

    private final Pools pools;
    private final PoolMembership members;
    private final Rebuilds rebuilds;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final ApplicationEventPublisher events;
    private final GlobalSpares globalSpares;

    Replacements(
            Pools pools,
            PoolMembership members,
            Rebuilds rebuilds,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            ApplicationEventPublisher events,
            GlobalSpares globalSpares) {
        this.pools = pools;
        this.members = members;
        this.rebuilds = rebuilds;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.events = events;
        this.globalSpares = globalSpares;
    }

    /** Returns once the labels name the new disk, with the job that follows the work. */
    Job request(String name, UUID old, UUID replacement, boolean wipe) {
        UUID id = pools.require(name).id();
        return locks.call(id, () -> start(pools.require(id, name), old, replacement, wipe, false));
    }

    /** The caller holds the pool's lock. */
    Job start(Pool pool, UUID old, UUID replacement, boolean wipe, boolean byItself) {
        if (!pool.groupOf(old).map(Pool.Group::isRedundant).orElse(pool.hasRedundancy())) {
            throw Raid.lacksRedundancy(
                    "its disks cannot be replaced. Add a RAID group to the pool, and then remove the old one");
        }
        PoolStatus status = members.follow(pool.id())
                .orElseThrow(() -> pools.isOpen(pool.id())
                        ? Refusal.conflict(
                                "offline",
                                "Pool \"%s\" is offline: it has too few disks to rebuild from. Put them back first."
                                        .formatted(pool.name()))
                        : pools.offline(pool));
        DiskStatus member = status.member(old)
                .orElseThrow(
                        () -> PoolMembership.notAMember(pool, disks.nameOf(old)).onField("old"));
        boolean isCopied = status.copies().stream().anyMatch(copy -> copy.old().equals(old));
        if (old.equals(replacement) && !member.state().isOut() && !isCopied) {
            throw Refusal.invalid("new", "That disk is in service already. Name another to take its place.");
        }
        long leastBytes = status.groups().stream()
                .filter(group -> group.disks().contains(old))
                .mapToLong(GroupStatus::memberBytes)
                .max()
                .orElse(0);
        boolean isLent = globalSpares.lend(replacement, pool);
        Pool now = pools.find(pool.id()).orElseThrow();
        try {
            // Naming a disk that is being copied as its own replacement calls that off.
            Disk disk = isCopied && old.equals(replacement)
                    ? disks.require(old)
                    : claim(now, old, replacement, leastBytes, wipe);
            var command = new Command.ReplacePoolDisk(pool.id(), old, disk.ref(), wipe || now.mayWipe(disk));
            PoolStatus replaced = placement.loopOf(pool.id()).control(command, PoolStatus.class);
            announce(pool, old, disk, byItself);
            members.follow(pools.find(pool.id()).orElseThrow(), replaced);
        } catch (Refusal refusal) {
            members.follow(pool.id());
            if (isLent) {
                globalSpares.takeBack(replacement, pool);
            }
            throw refusal;
        }
        return rebuilds.watch(pool, replacement);
    }

    private Disk claim(Pool pool, UUID old, UUID id, long leastBytes, boolean wipe) {
        DiskUse use = disks.named("new", List.of(id)).get(0).use();
        DiskUse asMember = pool.use(DiskUse.Role.POOL);
        boolean isOurs = pool.use(DiskUse.Role.SPARE).equals(use) || (id.equals(old) && asMember.equals(use));
        if (isOurs) {
            finder.locate(id);
        }
        claims.examine(List.of(disks.require(id)));
        Disk disk = disks.require(id);
        if (!isOurs && asMember.equals(use)) {
            throw disk.refusal("disk-in-use", "is a member of this pool already.")
                    .onField("new");
        }
        (isOurs ? finder.absence(disk) : claims.obstacle(disk, asMember, List.of(id)))
                .or(() -> HotSpares.unfitness(disk, pool, leastBytes, wipe || (isOurs && pool.mayWipe(disk))))
                .ifPresent(refusal -> {
                    throw refusal.onField("new");
                });
        // A spare stays one until the labels list it, so that a failure or a crash does not set it free.
        return isOurs ? disk : claims.claim("new", List.of(id), asMember).get(0);
    }

    private void announce(Pool pool, UUID old, Disk disk, boolean byItself) {
        if (old.equals(disk.id())) {
            log.info("The disk {} rejoins pool {}.", disk.path(), pool.name());
        } else {
            log.info("The disk {} replaces {} in pool {}.", disk.path(), disks.nameOf(old), pool.name());
        }
        events.publishEvent(new DiskReplaced(pool.id(), pool.name(), old, disk.id(), byItself));
    }
}
