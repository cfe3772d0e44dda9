package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.cache.CachePlanner;
import io.hotblock.caching.defaults.PoolDefaults;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.TenantStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Makes and deletes shared caches, and starts the jobs that change them. */
@Component
class SharedCacheService {
    private static final Logger log = LoggerFactory.getLogger(SharedCacheService.class);

    private final SharedCaches caches;
    private final SharedCacheReconciler reconciler;
    private final SharedCacheRules rules;
    private final TenantReconciler tenants;
    private final SharedCacheViews views;
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final DiskClaims claims;
    private final CacheAccounting accounting;
    private final CachePlanner planner;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final SharedCacheSizing sizing;
    private final SharedCacheGrowth growth;
    private final PoolDefaults defaults;

    private record SharedCacheName(String name) {}

    SharedCacheService(
            SharedCaches caches,
            SharedCacheReconciler reconciler,
            SharedCacheRules rules,
            TenantReconciler tenants,
            SharedCacheViews views,
            VirtualDisks virtualDisks,
            Disks disks,
            DiskClaims claims,
            CacheAccounting accounting,
            CachePlanner planner,
            Jobs jobs,
            ObjectLocks locks,
            SharedCacheSizing sizing,
            SharedCacheGrowth growth,
            PoolDefaults defaults) {
        this.caches = caches;
        this.reconciler = reconciler;
        this.rules = rules;
        this.tenants = tenants;
        this.views = views;
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.claims = claims;
        this.accounting = accounting;
        this.planner = planner;
        this.jobs = jobs;
        this.locks = locks;
        this.sizing = sizing;
        this.growth = growth;
        this.defaults = defaults;
    }

    void create(String name, List<UUID> ids, boolean mirror, Long sizeBytes, boolean wipe) {
        locks.run(new SharedCacheName(name), () -> {
            rules.checkName(name);
            var use = new DiskUse(DiskUse.Role.SHARED_CACHE, UUID.randomUUID(), name);
            List<Disk> ssds = examine(ids);
            rules.checkNew(use, ssds, mirror);
            SharedCache cache = planner.planShared(name, ssds, mirror, sizeBytes);
            reserve(cache, () -> {
                rules.checkName(name);
                rules.checkRoom(null, cache, wipe);
            });
            try {
                reconciler.create(cache, wipe);
            } finally {
                release(cache.id());
            }
        });
    }

    Job change(String name, SharedCacheChange change, Conditions conditions) {
        return locks.call(new SharedCacheName(name), () -> {
            SharedCache standing = caches.require(name);
            List<Disk> ssds = examine(Objects.requireNonNullElse(change.disks(), standing.disks()));
            boolean mirror = Objects.requireNonNullElse(change.mirror(), standing.mirror());
            rules.checkSsds(standing.use(), ssds, mirror);
            SharedCache wanted = sizing.changed(standing, ssds, mirror, change.sizeBytes());
            rules.checkLicense(standing, wanted);
            rules.checkDirtyData(standing, wanted);
            reserve(wanted, () -> {
                requireUnchanged(name, conditions);
                if (!settingsAndRoom(standing).equals(settingsAndRoom(caches.require(name)))) {
                    throw Refusal.conflict("busy", "Shared cache \"%s\" has just changed. Ask again.".formatted(name));
                }
                if (!Boolean.TRUE.equals(change.acceptUnprotected())) {
                    rules.checkProtection(standing, wanted);
                }
                rules.checkRoom(standing, wanted, change.wipes());
            });
            boolean onlyShrinks = wanted.bytesPerSsd() < standing.bytesPerSsd()
                    && mirror == standing.mirror()
                    && wanted.disks().equals(standing.disks());
            try {
                return jobs.submitAside("change-shared-cache", name, job -> {
                    carryOut(wanted, change.wipes(), !onlyShrinks, job);
                    return views.of(name);
                });
            } catch (RuntimeException e) {
                release(wanted.id());
                throw e;
            }
        });
    }

    private void carryOut(SharedCache wanted, boolean wipe, boolean tenantsFollow, JobContext job) {
        UUID id = wanted.id();
        try {
            reconciler.change(wanted, wipe, true);
            if (tenantsFollow) {
                tenants.followAll(id, job);
                reconciler.dismissLeaving(id);
            }
            try {
                growth.growIfPending(id, job);
            } catch (Refusal refusal) {
                log.warn(
                        "Shared cache \"{}\" is changed, but its growth has failed: {}",
                        wanted.name(),
                        refusal.detail());
            }
        } finally {
            try {
                reconciler.settle(id);
            } finally {
                release(id);
            }
        }
    }

    /** What a change is worked out from. A job that has ended since must not be undone by it. */
    private static List<?> settingsAndRoom(SharedCache cache) {
        return List.of(settings(cache), cache.bytesPerSsd());
    }

    /** Succeeds while its SSDs are away, too. They are cleared when they are back. */
    void delete(String name, Conditions conditions) {
        locks.run(new SharedCacheName(name), () -> {
            SharedCache cache = caches.require(name);
            reconciler.beginChange(cache);
            try {
                requireUnchanged(name, conditions);
                reconciler.gather(cache.id());
                locks.run(cache.id(), () -> {
                    accounting.atomically(() -> {
                        requireUnused(cache);
                        caches.delete(cache.id());
                        return null;
                    });
                    reconciler.discard(cache.id());
                });
            } finally {
                reconciler.endChange(cache.id());
            }
        });
    }

    /** Gives up the space of a virtual disk that this appliance does not know. */
    void forget(String name, UUID virtualDisk) {
        SharedCache cache = caches.require(name);
        locks.run(virtualDisk, () -> {
            TenantStatus tenant = listed(cache).stream()
                    .filter(each -> each.id().equals(virtualDisk))
                    .filter(each -> virtualDisks.find(virtualDisk).isEmpty())
                    .findAny()
                    .orElseThrow(() -> Refusal.notFound("absent virtual disk", virtualDisk));
            reconciler.evict(cache.id(), virtualDisk);
            log.warn("The space of {} in {} is given up, with any dirty data in it", tenant.id(), name);
        });
    }

    /** What a shared cache's ETag covers. */
    static List<?> settings(SharedCache cache) {
        return Arrays.asList(cache.id(), new TreeSet<>(cache.disks()), cache.mirror(), cache.sizeBytes());
    }

    /** Only once a change has begun is no earlier job still changing it. */
    private void requireUnchanged(String name, Conditions conditions) {
        SharedCache cache = caches.require(name);
        conditions.require("Shared cache \"%s\"".formatted(name), settings(cache));
    }

    private List<Disk> examine(List<UUID> ids) {
        if (ids.size() <= CacheLimit.MAX_SSDS) {
            claims.examine(disks.named("disks", ids));
        }
        return disks.named("disks", ids);
    }

    /** {@code checks} are those that rest on other changes. */
    private void reserve(SharedCache wanted, Runnable checks) {
        accounting.atomically(() -> {
            reconciler.beginChange(wanted);
            try {
                checks.run();
                claims.claim("disks", wanted.disks(), wanted.use());
            } catch (RuntimeException e) {
                reconciler.endChange(wanted.id());
                throw e;
            }
            accounting.reserve(wanted);
            return null;
        });
    }

    private void release(UUID id) {
        accounting.atomically(() -> {
            accounting.release(id);
            reconciler.endChange(id);
            return null;
        });
    }

    private void requireUnused(SharedCache cache) {
        List<VirtualDisk> users = accounting.possibleTenants(cache.id());
        if (!users.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Virtual disk \"%s\" uses shared cache \"%s\". Remove the caches of its virtual disks first."
                            .formatted(users.get(0).name(), cache.name()));
        }
        List<Pool> pools = defaults.naming(cache.id());
        if (!pools.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    "Shared cache \"%s\" is the default cache of pool \"%s\". Remove that default first."
                            .formatted(cache.name(), pools.get(0).name()));
        }
        List<TenantStatus> listed = listed(cache);
        if (!listed.isEmpty()) {
            throw Refusal.conflict(
                    "not-empty",
                    ("Shared cache \"%s\" may hold data of virtual disk \"%s\", which is not open here. Import that "
                                    + "or bring it online, or give up its space.")
                            .formatted(cache.name(), listed.get(0).name()));
        }
    }

    private List<TenantStatus> listed(SharedCache cache) {
        return reconciler.status(cache.id()).map(SharedCacheStatus::tenants).orElse(List.of());
    }
}
