package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.job.Job;
import io.hotblock.pool.PoolEvents.DiskReplaced;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Puts one disk in another's place, by a copy or a rebuild. The new one is claimed first; {@link Members} then settles who has which. */
@Component
class Replacements {
    private static final Logger log = LoggerFactory.getLogger(Replacements.class);

    private final Pools pools;
    private final Members members;
    private final Rebuilds rebuilds;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Placement placement;
    private final Turns turns;
    private final ApplicationEventPublisher events;

    Replacements(
            Pools pools,
            Members members,
            Rebuilds rebuilds,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            Placement placement,
            Turns turns,
            ApplicationEventPublisher events) {
        this.pools = pools;
        this.members = members;
        this.rebuilds = rebuilds;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.turns = turns;
        this.events = events;
    }

    /** Returns once the labels name the new disk, with the job that follows the work. */
    Job request(String name, UUID old, UUID replacement, boolean wipe) {
        UUID id = pools.require(name).id();
        return turns.call(id, () -> start(pools.require(id, name), old, replacement, wipe, false));
    }

    /** The caller has the pool's turn. */
    Job start(Pool pool, UUID old, UUID replacement, boolean wipe, boolean byItself) {
        pool.level().requireRedundant("its disks cannot be replaced");
        PoolStatus status = members.follow(pool.id())
                .orElseThrow(() -> pools.isOpen(pool.id())
                        ? Refusal.conflict(
                                "offline",
                                "Pool \"%s\" is offline: it has too few disks to rebuild from. Put them back first."
                                        .formatted(pool.name()))
                        : pools.offline(pool));
        DiskStatus member = status.member(old)
                .orElseThrow(() -> Members.notAMember(pool, disks.nameOf(old)).onField("old"));
        boolean isCopied = status.copies().stream().anyMatch(copy -> copy.old().equals(old));
        if (old.equals(replacement) && !member.state().isOut() && !isCopied) {
            throw Refusal.invalid("new", "That disk is in service already. Name another to take its place.");
        }
        try {
            // Naming a disk that is being copied as its own replacement calls that off.
            Disk disk = isCopied && old.equals(replacement) ? disks.require(old) : claim(pool, old, replacement, wipe);
            var command = new Command.ReplacePoolDisk(pool.id(), old, disk.ref(), wipe || pool.mayWipe(disk));
            PoolStatus replaced = placement.loopOf(pool.id()).control(command, PoolStatus.class);
            announce(pool, old, disk, byItself);
            members.follow(pools.find(pool.id()).orElseThrow(), replaced);
        } catch (Refusal refusal) {
            members.follow(pool.id());
            throw refusal;
        }
        return rebuilds.watch(pool, replacement);
    }

    private Disk claim(Pool pool, UUID old, UUID id, boolean wipe) {
        DiskUse use = disks.named("new", List.of(id)).get(0).use();
        DiskUse asMember = pool.use(DiskUse.Role.POOL);
        boolean isOurs = pool.use(DiskUse.Role.SPARE).equals(use) || (id.equals(old) && asMember.equals(use));
        if (isOurs || use == null) {
            finder.locate(id);
        }
        Disk disk = disks.require(id);
        if (!isOurs && asMember.equals(use)) {
            throw disk.refusal("disk-in-use", "is a member of this pool already.")
                    .onField("new");
        }
        (isOurs ? finder.absence(disk) : claims.obstacle(disk, asMember, List.of(id)))
                .or(() -> Spares.unfitness(disk, pool, pool.memberBytes(), wipe || (isOurs && pool.mayWipe(disk))))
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
