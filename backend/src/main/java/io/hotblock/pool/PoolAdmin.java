package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Reply.Content;
import io.hotblock.etag.Conditions;
import io.hotblock.pool.PoolEvents.PoolChanged;
import io.hotblock.pool.PoolEvents.PoolCreated;
import io.hotblock.pool.PoolEvents.PoolDeleted;
import io.hotblock.pool.PoolEvents.PoolDeleting;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import java.time.Clock;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Creates, changes and deletes pools. A pool's record is written last and deleted first; while its disks are claimed
 * without one, a crash leaves them for {@link PoolKeeper} to free.
 */
@Component
public class PoolAdmin {
    /** Every pool that can have spares leaves at least this much of its disks unused. */
    private static final long SLACK_BYTES = 2 << 20;

    private final Pools pools;
    private final PoolKeeper keeper;
    private final Spares spares;
    private final Disks disks;
    private final DiskClaims claims;
    private final Turns turns;
    private final Clock clock;
    private final ApplicationEventPublisher events;

    /** What is null stays as it is, or gets its default. */
    record Settings(@Nullable List<UUID> spares, @Nullable Integer scrubEveryDays, boolean wipe) {}

    private record PoolName(String name) {}

    PoolAdmin(
            Pools pools,
            PoolKeeper keeper,
            Spares spares,
            Disks disks,
            DiskClaims claims,
            Turns turns,
            Clock clock,
            ApplicationEventPublisher events) {
        this.pools = pools;
        this.keeper = keeper;
        this.spares = spares;
        this.disks = disks;
        this.claims = claims;
        this.turns = turns;
        this.clock = clock;
        this.events = events;
    }

    Pool create(String name, String raid, List<UUID> diskIds, Settings settings) {
        Raid level = Raid.of(raid);
        level.requireCount(diskIds.size());
        requireFitting(level, settings);
        if (settings.spares() != null && !Collections.disjoint(settings.spares(), diskIds)) {
            throw Refusal.invalid("spares", "A disk cannot be both a member and a spare.");
        }
        return turns.call(new PoolName(name), () -> {
            if (pools.find(name).isPresent()) {
                throw Refusal.conflict("already-exists", "There is already a pool \"" + name + "\".")
                        .onField("name");
            }
            claims.examine(disks.named("disks", diskIds));
            Pool pool = scheduled(
                    Pool.planned(UUID.randomUUID(), name, raid, ScrubPlan.usual(level, clock.instant())), settings);
            turns.run(pool.id(), () -> build(pool, diskIds, settings));
            events.publishEvent(new PoolCreated(pool.id(), name));
            return pools.require(name);
        });
    }

    Pool change(String name, Settings settings) {
        UUID id = pools.require(name).id();
        return turns.call(id, () -> {
            Pool pool = pools.require(id, name);
            requireFitting(pool.level(), settings);
            Map<UUID, Content> givenUp = settings.spares() == null
                    ? pool.givenUp()
                    : spares.name(pool, settings.spares(), pool.memberBytes(), settings.wipe());
            pools.update(id, now -> scheduled(now.withGivenUp(givenUp), settings));
            Pool changed = pools.require(id, name);
            events.publishEvent(new PoolChanged(
                    id,
                    name,
                    pools.sparesOf(id).stream().map(Disk::id).toList(),
                    changed.scrub().everyDays()));
            return changed;
        });
    }

    /** What a pool's ETag covers. */
    static List<?> settings(Pool pool, List<UUID> spares) {
        List<UUID> members = pool.members().stream().map(Pool.Member::id).toList();
        return List.of(pool.id(), members, new TreeSet<>(spares), pool.scrub().everyDays());
    }

    /** No other change comes between the check and {@code change}. */
    <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        UUID id = pools.require(name).id();
        return turns.call(id, () -> {
            List<UUID> spareIds = pools.sparesOf(id).stream().map(Disk::id).toList();
            conditions.require("Pool \"%s\"".formatted(name), settings(pools.require(id, name), spareIds));
            return change.get();
        });
    }

    /** Opens the pool from the newest of the disks that are there, and gives up the writes that they have missed. */
    Pool acceptOlderCopies(String name) {
        UUID id = pools.require(name).id();
        return turns.call(id, () -> {
            Pool pool = pools.require(id, name);
            if (!pools.hasOlderCopies(id)) {
                throw Refusal.conflict(
                        "nothing-to-accept",
                        "Pool \"%s\" is not offline because of older copies of its disks.".formatted(name));
            }
            keeper.openFromOlderCopies(pool);
            if (!pools.isOpen(id)) {
                throw pools.offline(pool);
            }
            return pools.require(id, name);
        });
    }

    public void delete(String name) {
        UUID id = pools.require(name).id();
        turns.run(id, () -> {
            pools.require(id, name);
            events.publishEvent(new PoolDeleting(id, name));
            pools.delete(id);
            keeper.discard(id);
            events.publishEvent(new PoolDeleted(id, name));
        });
    }

    private void build(Pool pool, List<UUID> diskIds, Settings settings) {
        List<Disk> claimed = claims.claim("disks", diskIds, pool.use(DiskUse.Role.POOL));
        try {
            for (Disk disk : claimed) {
                disk.refusalToOverwrite(pool.id(), settings.wipe()).ifPresent(refusal -> {
                    throw refusal.onField("disks");
                });
            }
            // The engine tells the exact least size only once it has labelled the disks.
            List<UUID> spareIds = Objects.requireNonNullElse(settings.spares(), List.of());
            long smallestBytes =
                    claimed.stream().mapToLong(Disk::sizeBytes).min().orElseThrow();
            Map<UUID, Content> givenUp = spares.name(pool, spareIds, smallestBytes - SLACK_BYTES, settings.wipe());
            keeper.create(pool.withGivenUp(givenUp), claimed, settings.wipe());
        } catch (RuntimeException e) {
            keeper.discard(pool.id());
            throw e;
        }
    }

    private static Pool scheduled(Pool pool, Settings settings) {
        return settings.scrubEveryDays() == null
                ? pool
                : pool.withScrub(pool.scrub().every(settings.scrubEveryDays()));
    }

    private static void requireFitting(Raid level, Settings settings) {
        if (settings.spares() != null && !settings.spares().isEmpty()) {
            level.requireRedundant("it has no use for spares");
        }
        if (settings.scrubEveryDays() != null && settings.scrubEveryDays() > 0) {
            level.requireRedundant("there is nothing for a scrub to check its data against");
        }
    }
}
