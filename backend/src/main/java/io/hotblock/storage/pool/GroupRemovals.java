package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.GroupStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskFinder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Removes RAID groups, as jobs: when asked, and to finish one that was cut short. They take no lock while they copy.
 */
@Component
class GroupRemovals {

    private static final Logger log = LoggerFactory.getLogger(GroupRemovals.class);
    private static final String KIND = "remove-group";
    private static final Set<String> PASSING = Set.of(Outcome.CANCELLED.code(), Outcome.OFFLINE.code(), "busy");

    private final Pools pools;
    private final PoolMembership members;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final Jobs jobs;

    private final RebuildBackoff backoff = new RebuildBackoff();

    /** A job's result. The disks are free. */
    record Removed(String pool, int group, List<UUID> disks) {}

    GroupRemovals(
            Pools pools,
            PoolMembership members,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            Jobs jobs) {
        this.pools = pools;
        this.members = members;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.jobs = jobs;
    }

    /** The caller holds the pool's lock. */
    Job request(String name, int group) {
        Pool pool = pools.require(name);
        if (pools.requireStatus(pool, placement.state()).group(group).isEmpty()) {
            throw new Refusal(
                    HttpStatus.NOT_FOUND, "not-found", "Pool \"%s\" has no RAID group %d.".formatted(name, group));
        }
        requireNoneRunning(name);
        placement.loopOf(pool.id()).control(new Command.PlanRemoval(pool.id(), group), Void.class);
        synchronized (this) {
            requireNoneRunning(name);
            pools.update(pool.id(), now -> now.withLeavingGroup(group));
            return submit(pool, group);
        }
    }

    /** Starts what is needed, and returns at once. */
    synchronized void reconcile(PoolStatus status) {
        if (status.state() == Health.OFFLINE || jobs.hasJobsAside(KIND, status.name()) || jobs.isStopping()) {
            return;
        }
        // Read only now, since a job records its end just before it ends.
        pools.find(status.id())
                .filter(pool -> pool.leavingGroup() != null && backoff.allow(pool.id()))
                .ifPresent(pool -> submit(pool, pool.leavingGroup()));
    }

    private void requireNoneRunning(String name) {
        if (jobs.hasJobsAside(KIND, name)) {
            throw Refusal.conflict(
                    "busy",
                    "A RAID group of pool \"%s\" is being removed. Wait for that job, or cancel it.".formatted(name));
        }
    }

    private Job submit(Pool pool, int group) {
        return jobs.submitAside(KIND, pool.name(), job -> {
            try {
                return remove(pool, group, job);
            } catch (Refusal refusal) {
                throw stoppedShort(pool, job, refusal);
            }
        });
    }

    private Removed remove(Pool pool, int group, JobContext job) throws InterruptedException {
        // The labels may have dropped it just before a crash.
        Optional<GroupStatus> leaving =
                pools.requireStatus(pool, placement.state()).group(group);
        if (leaving.isPresent()) {
            log.info("Removing group {} from pool {}.", group, pool.name());
            EngineLoop loop = placement.loopOf(pool.id());
            var estimate = new ProgressEstimate(job);
            LongCommand.run(loop, new Command.RemovePoolGroup(pool.id(), group), Void.class, () -> {
                if (job.cancelled()) {
                    loop.control(new Command.CancelRemoval(pool.id()), Void.class);
                }
                pools.requireStatus(pool, placement.state())
                        .group(group)
                        .map(GroupStatus::removalProgress)
                        .ifPresent(estimate::report);
            });
        }
        List<UUID> freed = leaving.map(GroupStatus::disks).orElse(List.of());
        locks.run(pool.id(), () -> members.follow(pool.id()));
        freed.forEach(finder::locate);
        end(pool);
        log.info("Group {} has left pool {}.", group, pool.name());
        return new Removed(pool.name(), group, freed);
    }

    /** It is given up if an admin cancels it, or if it fails in a pool that works. */
    private RuntimeException stoppedShort(Pool pool, JobContext job, Refusal cause) {
        if (job.cancelled()) {
            if (!jobs.isStopping()) {
                log.info("The removal of a group from pool {} is cancelled.", pool.name());
                end(pool);
            }
            return new CancellationException();
        }
        PoolStatus status = placement.state().pools().get(pool.id());
        if (status == null || status.state() == Health.OFFLINE || PASSING.contains(cause.code())) {
            backoff.note(pool.id());
            return Refusal.conflict(
                    cause.code(), "The removal stopped, and goes on once the pool is online. " + cause.detail());
        }
        end(pool);
        return cause;
    }

    private void end(Pool pool) {
        pools.update(pool.id(), now -> now.withLeavingGroup(null));
    }
}
