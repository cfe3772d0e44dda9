package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Checks requests to enable, change, drain and remove caches, and starts a job for each that passes. */
@Component
public class CacheService {
    private static final String SET = "set-cache";
    static final String REJOIN = "rejoin-ssds";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Disks disks;
    private final DiskClaims claims;
    private final CachePlanner planner;
    private final CacheRules rules;
    private final CacheAccounting accounting;
    private final CacheJobs cacheJobs;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final SharedCaches sharedCaches;

    /** Checks share a lock of their own, so that each builds on the last, but never wait for a job. */
    private record Check(UUID virtualDisk) {}

    CacheService(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Disks disks,
            DiskClaims claims,
            CachePlanner planner,
            CacheRules rules,
            CacheAccounting accounting,
            CacheJobs cacheJobs,
            Jobs jobs,
            ObjectLocks locks,
            SharedCaches sharedCaches) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.disks = disks;
        this.claims = claims;
        this.planner = planner;
        this.rules = rules;
        this.accounting = accounting;
        this.cacheJobs = cacheJobs;
        this.jobs = jobs;
        this.locks = locks;
        this.sharedCaches = sharedCaches;
    }

    Job set(String name, CacheRequest request) {
        return check(name, disk -> submit(SET, disk, request));
    }

    /** Refuses what a virtual disk that is yet to be made could not have. */
    public void checkFirst(VirtualDisk disk, CacheRequest request) {
        rules.brokenByCache(planner.propose(disk, request)).stream().findFirst().ifPresent(refusal -> {
            throw refusal;
        });
    }

    /** Empty if the virtual disk is gone, or has a cache or is about to. */
    public Optional<Job> setFirst(UUID virtualDisk, CacheRequest request) {
        return locks.call(
                new Check(virtualDisk),
                () -> virtualDisks
                        .find(virtualDisk)
                        .filter(disk -> accounting.expected(virtualDisk) == null)
                        .map(disk -> submit(SET, disk, request)));
    }

    Job patch(String name, CacheRequest change) {
        return check(name, disk -> {
            // There may be no name yet for the shared cache that the change builds on.
            rules.busy(disk).ifPresent(refusal -> {
                throw refusal;
            });
            return submit(SET, disk, change.over(requireExpected(disk), sharedCaches));
        });
    }

    Job remove(String name) {
        return check(
                name,
                disk -> accounting.atomically(() -> {
                    requireExpected(disk);
                    reconciler.requireServing(disk);
                    Job job = jobs.submit("remove-cache", name, context -> cacheJobs.remove(disk, context));
                    accounting.reserve(disk.id(), job.id(), null, null);
                    return job;
                }));
    }

    /** Compares with the cache that the jobs ahead will leave, so of two changes from one reading only the first passes. */
    Job ifUnchanged(String name, Conditions conditions, Supplier<Job> change) {
        return check(name, disk -> {
            RecordedCache expected = accounting.expected(disk.id());
            try {
                conditions.require("The cache of \"%s\"".formatted(name), CacheViews.settings(disk.id(), expected));
            } catch (Refusal refusal) {
                if (Objects.equals(
                        CacheViews.settings(disk.id(), expected), CacheViews.settings(disk.id(), disk.cache()))) {
                    throw refusal;
                }
                throw new Refusal(
                        refusal.status(),
                        refusal.code(),
                        "A job is changing the cache of \"%s\", so nothing was done. Wait for it or cancel it, and start again."
                                .formatted(name));
            }
            return change.get();
        });
    }

    Job writeBack(String name) {
        return check(name, disk -> {
            requireExpected(disk);
            reconciler.requireServing(disk);
            return jobs.submit("write-back", name, context -> cacheJobs.writeBack(disk, context));
        });
    }

    /** Repeats the cache as it stands, which takes back SSDs that have returned. Gives way to any other job. */
    void rejoin(String name) {
        check(
                name,
                disk -> jobs.hasJobs(name)
                        ? null
                        : submit(REJOIN, disk, CacheRequest.repeating(requireExpected(disk), sharedCaches)));
    }

    public static Refusal noCache(VirtualDisk disk) {
        return new Refusal(HttpStatus.NOT_FOUND, "not-found", "Virtual disk \"" + disk.name() + "\" has no cache.");
    }

    private Job check(String name, Function<VirtualDisk, Job> check) {
        VirtualDisk disk = virtualDisks.require(name);
        return locks.call(
                new Check(disk.id()),
                () -> check.apply(
                        virtualDisks.find(disk.id()).orElseThrow(() -> Refusal.notFound("virtual disk", name))));
    }

    private RecordedCache requireExpected(VirtualDisk disk) {
        RecordedCache cache = accounting.expected(disk.id());
        if (cache == null) {
            throw noCache(disk);
        }
        return cache;
    }

    private Job submit(String kind, VirtualDisk disk, CacheRequest request) {
        if (request.ssds().size() <= CacheLimit.MAX_SSDS) {
            claims.examine(disks.named("disks", request.ssds()));
        }
        CacheProposal proposal = planner.propose(disk, request);
        return accounting.atomically(() -> {
            List<Refusal> refusals = rules.broken(proposal);
            if (!refusals.isEmpty()) {
                throw refusals.get(0);
            }
            claims.claim("disks", request.ssds(), proposal.use());
            try {
                Job job = jobs.submit(kind, disk.name(), context -> cacheJobs.set(proposal, kind.equals(SET), context));
                SharedCache newShared = proposal.makesShared() ? proposal.shared() : null;
                accounting.reserve(disk.id(), job.id(), proposal.outcome(), newShared);
                return job;
            } catch (RuntimeException e) {
                cacheJobs.settleSoon(disk.id());
                throw e;
            }
        });
    }
}
