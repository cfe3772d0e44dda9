package io.hotblock.cache;

import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.Disks;
import io.hotblock.etag.Conditions;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Checks requests to enable, change, drain and remove caches, and starts a job for each that passes. */
@Component
public class CacheAdmin {
    private static final String SET = "set-cache";
    private static final String REJOIN = "rejoin-ssds";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Disks disks;
    private final DiskClaims claims;
    private final Planner planner;
    private final Rules rules;
    private final Ledger ledger;
    private final CacheWork work;
    private final Jobs jobs;
    private final Turns turns;
    private final SharedCaches sharedCaches;

    /** Checks take turns among themselves, so that each builds on the last, but never wait for a job. */
    private record Check(UUID virtualDisk) {}

    CacheAdmin(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            Disks disks,
            DiskClaims claims,
            Planner planner,
            Rules rules,
            Ledger ledger,
            CacheWork work,
            Jobs jobs,
            Turns turns,
            SharedCaches sharedCaches) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.disks = disks;
        this.claims = claims;
        this.planner = planner;
        this.rules = rules;
        this.ledger = ledger;
        this.work = work;
        this.jobs = jobs;
        this.turns = turns;
        this.sharedCaches = sharedCaches;
    }

    public Job set(String name, CacheRequest request) {
        return check(name, disk -> submit(SET, disk, request));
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

    public Job remove(String name) {
        return check(
                name,
                disk -> ledger.atomically(() -> {
                    requireExpected(disk);
                    keeper.requireServing(disk);
                    Job job = jobs.submit("remove-cache", name, context -> work.remove(disk, context));
                    ledger.reserve(disk.id(), job.id(), null, null);
                    return job;
                }));
    }

    /** Compares with the cache that the jobs ahead will leave, so of two changes from one reading only the first passes. */
    Job ifUnchanged(String name, Conditions conditions, Supplier<Job> change) {
        return check(name, disk -> {
            RecordedCache expected = ledger.expected(disk.id());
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
            keeper.requireServing(disk);
            return jobs.submit("write-back", name, context -> work.writeBack(disk, context));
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

    static Refusal noCache(VirtualDisk disk) {
        return new Refusal(HttpStatus.NOT_FOUND, "not-found", "Virtual disk \"" + disk.name() + "\" has no cache.");
    }

    private Job check(String name, Function<VirtualDisk, Job> check) {
        VirtualDisk disk = virtualDisks.require(name);
        return turns.call(
                new Check(disk.id()),
                () -> check.apply(
                        virtualDisks.find(disk.id()).orElseThrow(() -> Refusal.notFound("virtual disk", name))));
    }

    private RecordedCache requireExpected(VirtualDisk disk) {
        RecordedCache cache = ledger.expected(disk.id());
        if (cache == null) {
            throw noCache(disk);
        }
        return cache;
    }

    private Job submit(String kind, VirtualDisk disk, CacheRequest request) {
        if (request.ssds().size() <= CacheLimit.MAX_SSDS) {
            claims.examine(disks.named("disks", request.ssds()));
        }
        Proposal proposal = planner.propose(disk, request);
        return ledger.atomically(() -> {
            List<Refusal> refusals = rules.broken(proposal);
            if (!refusals.isEmpty()) {
                throw refusals.get(0);
            }
            claims.claim("disks", request.ssds(), proposal.use());
            try {
                Job job = jobs.submit(kind, disk.name(), context -> work.set(proposal, kind.equals(SET), context));
                SharedCache newShared = proposal.makesShared() ? proposal.shared() : null;
                ledger.reserve(disk.id(), job.id(), proposal.outcome(), newShared);
                return job;
            } catch (RuntimeException e) {
                work.settleSoon(disk.id());
                throw e;
            }
        });
    }
}
