package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.PoolEvents.PoolChanged;
import io.hotblock.storage.pool.PoolEvents.PoolDeleted;
import io.hotblock.storage.pool.PoolEvents.PoolDeleting;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.web.etag.Conditions;
import java.time.Clock;
import java.util.Arrays;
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
 * without one, a crash leaves them for {@link PoolReconciler} to free.
 */
@Component
class PoolService {
    /** Every pool that can have spares leaves at least this much of its disks unused. */
    private static final long SLACK_BYTES = 2 << 20;

    private final RaidPlanner planner;
    private final Pools pools;
    private final PoolReconciler reconciler;
    private final HotSpares spares;
    private final Disks disks;
    private final DiskClaims claims;
    private final ObjectLocks locks;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final DefaultCaches defaultCaches;

    /** What is null stays as it is, or gets its default. */
    record Settings(@Nullable List<UUID> spares, @Nullable Integer scrubEveryDays, boolean wipe) {}

    private record PoolName(String name) {}

    PoolService(
            RaidPlanner planner,
            Pools pools,
            PoolReconciler reconciler,
            HotSpares spares,
            Disks disks,
            DiskClaims claims,
            ObjectLocks locks,
            Clock clock,
            ApplicationEventPublisher events,
            DefaultCaches defaultCaches) {
        this.planner = planner;
        this.pools = pools;
        this.reconciler = reconciler;
        this.spares = spares;
        this.disks = disks;
        this.claims = claims;
        this.locks = locks;
        this.clock = clock;
        this.events = events;
        this.defaultCaches = defaultCaches;
    }

    Pool create(String name, String raid, List<UUID> diskIds, Settings settings) {
        Raid level = Raid.of(raid);
        planner.requireCount(raid, diskIds.size());
        requireUseForSpares(level.isRedundant(), settings);
        if (settings.spares() != null && !Collections.disjoint(settings.spares(), diskIds)) {
            throw Refusal.invalid("spares", "A disk cannot be both a member and a spare.");
        }
        return locks.call(new PoolName(name), () -> {
            if (pools.find(name).isPresent()) {
                throw Refusal.conflict("already-exists", "There is already a pool \"" + name + "\".")
                        .onField("name");
            }
            claims.examine(disks.named("disks", diskIds));
            Pool pool =
                    scheduled(Pool.planned(UUID.randomUUID(), name, ScrubSchedule.usual(clock.instant())), settings);
            locks.run(pool.id(), () -> build(pool, raid, diskIds, settings));
            return pools.require(name);
        });
    }

    Pool change(String name, Settings settings) {
        UUID id = pools.require(name).id();
        return locks.call(id, () -> {
            Pool pool = pools.require(id, name);
            requireUseForSpares(pool.hasRedundancy(), settings);
            Map<UUID, Content> givenUp = settings.spares() == null
                    ? pool.givenUp()
                    : spares.name(pool, settings.spares(), pool.leastMemberBytes(), settings.wipe());
            pools.update(id, now -> scheduled(now.withGivenUp(givenUp), settings));
            Pool changed = pools.require(id, name);
            events.publishEvent(new PoolChanged(id));
            return changed;
        });
    }

    /** Also sets its default cache, or with null removes that. */
    Pool change(String name, Settings settings, @Nullable CacheRequest defaultCache) {
        Pool pool = pools.require(name);
        return locks.call(pool.id(), () -> {
            if (defaultCache != null) {
                defaultCaches.check(pool, defaultCache);
            }
            Pool changed = change(name, settings);
            defaultCaches.set(changed, defaultCache);
            return changed;
        });
    }

    /** What a pool's ETag covers. */
    static List<?> settings(Pool pool, List<UUID> spares, @Nullable CacheRequest defaultCache) {
        List<UUID> members = pool.members().stream().map(Pool.Member::id).toList();
        return Arrays.asList(
                pool.id(), members, new TreeSet<>(spares), pool.scrub().everyDays(), defaultCache);
    }

    /** No other change comes between the check and {@code change}. */
    <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        UUID id = pools.require(name).id();
        return locks.call(id, () -> {
            List<UUID> spareIds = pools.sparesOf(id).stream().map(Disk::id).toList();
            conditions.require(
                    "Pool \"%s\"".formatted(name), settings(pools.require(id, name), spareIds, defaultCaches.of(id)));
            return change.get();
        });
    }

    /** Opens the pool from the newest of the disks that are there, and gives up the writes that they have missed. */
    Pool acceptOlderCopies(String name) {
        UUID id = pools.require(name).id();
        return locks.call(id, () -> {
            Pool pool = pools.require(id, name);
            if (!pools.hasOlderCopies(id)) {
                throw Refusal.conflict(
                        "nothing-to-accept",
                        "Pool \"%s\" is not offline because of older copies of its disks.".formatted(name));
            }
            reconciler.openFromOlderCopies(pool);
            if (!pools.isOpen(id)) {
                throw pools.offline(pool);
            }
            return pools.require(id, name);
        });
    }

    void delete(String name) {
        UUID id = pools.require(name).id();
        locks.run(id, () -> {
            pools.require(id, name);
            events.publishEvent(new PoolDeleting(id, name));
            pools.delete(id);
            reconciler.discard(id);
            events.publishEvent(new PoolDeleted(id, name));
        });
    }

    private void build(Pool pool, String raid, List<UUID> diskIds, Settings settings) {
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
            reconciler.create(pool.withGivenUp(givenUp), raid, claimed, settings.wipe());
        } catch (RuntimeException e) {
            reconciler.discard(pool.id());
            throw e;
        }
    }

    private static Pool scheduled(Pool pool, Settings settings) {
        return settings.scrubEveryDays() == null
                ? pool
                : pool.withScrub(pool.scrub().every(settings.scrubEveryDays()));
    }

    private static void requireUseForSpares(boolean hasRedundancy, Settings settings) {
        if (!hasRedundancy && settings.spares() != null && !settings.spares().isEmpty()) {
            throw Raid.lacksRedundancy("this pool has no use for spares");
        }
    }
}
