package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.Tenant;
import io.hotblock.etag.Conditions;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Makes and deletes shared caches, and starts the jobs that change their SSDs. */
@Component
class SharedCacheAdmin {
    private static final Logger log = LoggerFactory.getLogger(SharedCacheAdmin.class);

    private final SharedCaches caches;
    private final SharedCacheKeeper keeper;
    private final SharedCacheRules rules;
    private final Tenants tenants;
    private final SharedCacheViews views;
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final DiskClaims claims;
    private final Ledger ledger;
    private final Planner planner;
    private final Jobs jobs;
    private final Turns turns;

    private record SharedCacheName(String name) {}

    SharedCacheAdmin(
            SharedCaches caches,
            SharedCacheKeeper keeper,
            SharedCacheRules rules,
            Tenants tenants,
            SharedCacheViews views,
            VirtualDisks virtualDisks,
            Disks disks,
            DiskClaims claims,
            Ledger ledger,
            Planner planner,
            Jobs jobs,
            Turns turns) {
        this.caches = caches;
        this.keeper = keeper;
        this.rules = rules;
        this.tenants = tenants;
        this.views = views;
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.claims = claims;
        this.ledger = ledger;
        this.planner = planner;
        this.jobs = jobs;
        this.turns = turns;
    }

    void create(String name, List<UUID> ids, boolean mirror, Long sizeBytes, boolean wipe) {
        turns.run(new SharedCacheName(name), () -> {
            rules.checkName(name);
            var use = new DiskUse(DiskUse.Role.SHARED_CACHE, UUID.randomUUID(), name);
            List<Disk> ssds = examine(ids);
            rules.checkSsds(use, null, ssds, mirror);
            SharedCache cache = planner.planShared(name, ssds, mirror, sizeBytes);
            reserve(null, cache, wipe, Conditions.NONE);
            try {
                keeper.create(cache, wipe);
            } finally {
                release(cache.id());
            }
        });
    }

    Job change(String name, List<UUID> ids, boolean wipe, Conditions conditions) {
        return turns.call(new SharedCacheName(name), () -> {
            SharedCache standing = caches.require(name);
            rules.checkSsds(standing.use(), standing, examine(ids), standing.mirror());
            SharedCache wanted = standing.withDisks(ids);
            rules.checkDirtyData(standing, wanted);
            reserve(standing, wanted, wipe, conditions);
            try {
                return jobs.submitAside("change-shared-cache", name, job -> {
                    try {
                        keeper.setDisks(wanted, wipe, true);
                        tenants.follow(wanted, job);
                        // This lets go of the SSDs that they have just left.
                        keeper.setDisks(wanted, false, false);
                    } finally {
                        try {
                            keeper.settle(wanted.id());
                        } finally {
                            release(wanted.id());
                        }
                    }
                    return views.of(name);
                });
            } catch (RuntimeException e) {
                release(wanted.id());
                throw e;
            }
        });
    }

    /** Succeeds while its SSDs are away, too. They are cleared when they are back. */
    void delete(String name, Conditions conditions) {
        turns.run(new SharedCacheName(name), () -> {
            SharedCache cache = caches.require(name);
            keeper.beginChange(cache);
            try {
                requireUnchanged(name, conditions);
                keeper.gather(cache.id());
                turns.run(cache.id(), () -> {
                    ledger.atomically(() -> {
                        requireUnused(cache);
                        caches.delete(cache.id());
                        return null;
                    });
                    keeper.discard(cache.id());
                });
            } finally {
                keeper.endChange(cache.id());
            }
        });
    }

    /** Gives up the space of a virtual disk that this appliance does not know. */
    void forget(String name, UUID virtualDisk) {
        SharedCache cache = caches.require(name);
        turns.run(virtualDisk, () -> {
            Tenant tenant = listed(cache).stream()
                    .filter(each -> each.id().equals(virtualDisk))
                    .filter(each -> virtualDisks.find(virtualDisk).isEmpty())
                    .findAny()
                    .orElseThrow(() -> Refusal.notFound("absent virtual disk", virtualDisk));
            keeper.evict(cache.id(), virtualDisk);
            log.warn("The space of {} in {} is given up, with any dirty data in it", tenant.id(), name);
        });
    }

    /** What a shared cache's ETag covers. */
    static List<?> settings(UUID id, List<UUID> ssds) {
        return List.of(id, new TreeSet<>(ssds));
    }

    /** Only once a change has begun is no earlier job still changing it. */
    private void requireUnchanged(String name, Conditions conditions) {
        SharedCache cache = caches.require(name);
        conditions.require("Shared cache \"%s\"".formatted(name), settings(cache.id(), cache.disks()));
    }

    private List<Disk> examine(List<UUID> ids) {
        if (ids.size() <= CacheLimit.MAX_SSDS) {
            claims.examine(disks.named("disks", ids));
        }
        return disks.named("disks", ids);
    }

    /** {@code standing} is null for a new one. */
    private void reserve(SharedCache standing, SharedCache wanted, boolean wipe, Conditions conditions) {
        ledger.atomically(() -> {
            keeper.beginChange(wanted);
            try {
                if (standing == null) {
                    rules.checkName(wanted.name());
                } else {
                    requireUnchanged(standing.name(), conditions);
                }
                rules.checkRoom(standing, wanted, wipe);
                claims.claim("disks", wanted.disks(), wanted.use());
            } catch (RuntimeException e) {
                keeper.endChange(wanted.id());
                throw e;
            }
            ledger.reserve(wanted);
            return null;
        });
    }

    private void release(UUID id) {
        ledger.atomically(() -> {
            ledger.release(id);
            keeper.endChange(id);
            return null;
        });
    }

    private void requireUnused(SharedCache cache) {
        List<VirtualDisk> users = ledger.possibleTenants(cache.id());
        if (!users.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Virtual disk \"%s\" uses shared cache \"%s\". Remove the caches of its virtual disks first."
                            .formatted(users.get(0).name(), cache.name()));
        }
        List<Tenant> listed = listed(cache);
        if (!listed.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    ("Shared cache \"%s\" may hold data of virtual disk \"%s\", which is not open here. Import that "
                                    + "or bring it online, or give up its space.")
                            .formatted(cache.name(), listed.get(0).name()));
        }
    }

    private List<Tenant> listed(SharedCache cache) {
        return keeper.status(cache.id()).map(SharedCacheStatus::tenants).orElse(List.of());
    }
}
