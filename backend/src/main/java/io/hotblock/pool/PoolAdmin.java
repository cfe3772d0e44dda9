package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.pool.PoolEvents.PoolCreated;
import io.hotblock.pool.PoolEvents.PoolDeleted;
import io.hotblock.pool.PoolEvents.PoolDeleting;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Creates and deletes pools. A pool's record is written last and deleted first; while its disks are claimed without
 * one, a crash leaves them for {@link PoolKeeper} to free.
 */
@Component
public class PoolAdmin {
    private static final String RAID0 = "raid0";
    private static final Set<String> REDUNDANT_LEVELS = Set.of("raid1", "raid10", "raid5", "raid6");

    private final Pools pools;
    private final PoolKeeper keeper;
    private final Disks disks;
    private final DiskClaims claims;
    private final Placement placement;
    private final Turns turns;
    private final ApplicationEventPublisher events;

    private record PoolName(String name) {}

    PoolAdmin(
            Pools pools,
            PoolKeeper keeper,
            Disks disks,
            DiskClaims claims,
            Placement placement,
            Turns turns,
            ApplicationEventPublisher events) {
        this.pools = pools;
        this.keeper = keeper;
        this.disks = disks;
        this.claims = claims;
        this.placement = placement;
        this.turns = turns;
        this.events = events;
    }

    public Pool create(String name, String raid, List<UUID> diskIds, boolean wipe) {
        requireSupported(raid);
        return turns.call(new PoolName(name), () -> {
            if (pools.find(name).isPresent()) {
                throw Refusal.conflict("already-exists", "There is already a pool \"" + name + "\".")
                        .onField("name");
            }
            claims.examine(disks.named("disks", diskIds));
            var use = new DiskUse(DiskUse.Role.POOL, UUID.randomUUID(), name);
            turns.run(use.id(), () -> build(use, raid, diskIds, wipe));
            events.publishEvent(new PoolCreated(use.id(), name));
            return pools.require(name);
        });
    }

    public void delete(String name) {
        UUID id = pools.require(name).id();
        turns.run(id, () -> {
            if (pools.find(id).isEmpty()) {
                throw Refusal.notFound("pool", name);
            }
            events.publishEvent(new PoolDeleting(id, name));
            pools.delete(id);
            keeper.discard(id);
            events.publishEvent(new PoolDeleted(id, name));
        });
    }

    private void build(DiskUse use, String raid, List<UUID> diskIds, boolean wipe) {
        List<Disk> claimed = claims.claim("disks", diskIds, use);
        try {
            for (Disk disk : claimed) {
                disk.refusalToOverwrite(use.id(), wipe).ifPresent(refusal -> {
                    throw refusal.onField("disks");
                });
            }
            var command = new Command.CreatePool(
                    use.id(), use.name(), raid, claimed.stream().map(Disk::ref).toList(), wipe);
            keeper.opened(placement.loopOf(use.id()).control(command, PoolStatus.class));
        } catch (RuntimeException e) {
            keeper.discard(use.id());
            throw e;
        }
    }

    private static void requireSupported(String raid) {
        if (REDUNDANT_LEVELS.contains(raid)) {
            throw new Refusal(
                            HttpStatus.BAD_REQUEST,
                            "not-supported",
                            "Pools can only be raid0. For redundancy, adopt an md or hardware RAID volume.")
                    .onField("raid");
        }
        if (!RAID0.equals(raid)) {
            throw Refusal.invalid("raid", "That is not a RAID level. Use \"raid0\".");
        }
    }
}
