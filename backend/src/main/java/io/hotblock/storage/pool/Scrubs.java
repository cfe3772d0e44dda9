package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.ScrubReport;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.PoolEvents.ScrubEnded;
import java.time.Clock;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Runs scrubs as jobs: when asked, when they are due, and to finish one that was cut short. They take no lock. */
@Component
class Scrubs {
    private static final Logger log = LoggerFactory.getLogger(Scrubs.class);
    private static final String KIND = "scrub";

    /** A crash repeats at most this share of a scrub. */
    private static final double STEP = 0.01;

    private final Pools pools;
    private final LoopPlacement placement;
    private final Jobs jobs;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final RepairCounts repairs;
    private final RebuildBackoff backoff = new RebuildBackoff();

    Scrubs(
            Pools pools,
            LoopPlacement placement,
            Jobs jobs,
            Clock clock,
            ApplicationEventPublisher events,
            RepairCounts repairs) {
        this.pools = pools;
        this.placement = placement;
        this.jobs = jobs;
        this.clock = clock;
        this.events = events;
        this.repairs = repairs;
    }

    synchronized Job request(String name) {
        Pool pool = pools.require(name);

        PoolStatus status = pools.requireStatus(pool, placement.state());
        if (status.state() != Health.ONLINE) {
            throw Refusal.conflict(
                    "offline",
                    "Pool \"%s\" can be scrubbed only while all of its disks are up to date. Repair it first."
                            .formatted(name));
        }
        if (jobs.hasJobsAside(KIND, name)) {
            throw Refusal.conflict(
                    "already-exists",
                    "Pool \"%s\" is being scrubbed. Wait for that job, or cancel it.".formatted(name));
        }
        return submit(pool, 0);
    }

    synchronized void reconcile(PoolStatus status) {
        if (status.state() != Health.ONLINE || jobs.hasJobsAside(KIND, status.name()) || jobs.isStopping()) {
            return;
        }
        // Read only now, since a job records its end just before it ends.
        pools.find(status.id())
                .filter(pool -> pool.scrub().dueAt(clock.instant()) && backoff.allow(pool.id()))
                .ifPresent(pool ->
                        submit(pool, Objects.requireNonNullElse(pool.scrub().resumeAt(), 0.0)));
    }

    private Job submit(Pool pool, double from) {
        updateSchedule(pool, schedule -> schedule.reached(from));
        return jobs.submitAside(KIND, pool.name(), job -> {
            log.info("Scrubbing pool {} from {}%.", pool.name(), (int) (100 * from));
            try {
                return ended(pool, run(pool, from, job));
            } catch (Refusal refusal) {
                throw stoppedShort(pool, job, refusal);
            }
        });
    }

    private ScrubReport run(Pool pool, double from, JobContext job) throws InterruptedException {
        EngineLoop loop = placement.loopOf(pool.id());
        var estimate = new ProgressEstimate(job);
        if (from == 0) {
            repairs.scrubBegins(pools.requireStatus(pool, placement.state()));
        }
        return LongCommand.run(loop, new Command.ScrubPool(pool.id(), from), ScrubReport.class, () -> {
            PoolStatus status = placement.state().pools().get(pool.id());
            if (status != null && status.scrubProgress() != null) {
                double progress = status.scrubProgress();
                estimate.report(progress);
                if (job.cancelled()) {
                    loop.control(new Command.CancelScrub(pool.id()), Void.class);
                }
                updateSchedule(
                        pool,
                        schedule -> progress >= Objects.requireNonNullElse(schedule.resumeAt(), from) + STEP
                                ? schedule.reached(progress)
                                : schedule);
            }
        });
    }

    private ScrubSchedule.Result ended(Pool pool, ScrubReport found) {
        PoolStatus status = pools.requireStatus(pool, placement.state());
        var result = ScrubSchedule.Result.of(clock.instant(), found, status);
        repairs.scrubEnded(status);
        updateSchedule(pool, schedule -> schedule.ended(result));
        log.atLevel(found.repairedBytes() + found.mismatchedBytes() + found.lostBytes() == 0 ? Level.INFO : Level.WARN)
                .log(
                        "The scrub of pool {} checked {} bytes: {} repaired, {} mismatched, {} lost.",
                        pool.name(),
                        found.checkedBytes(),
                        found.repairedBytes(),
                        found.mismatchedBytes(),
                        found.lostBytes());
        events.publishEvent(new ScrubEnded(pool.id(), pool.name(), result));
        return result;
    }

    /** Only an admin's cancelling gives the scrub up. */
    private RuntimeException stoppedShort(Pool pool, JobContext job, Refusal cause) {
        if (job.cancelled()) {
            if (!jobs.isStopping()) {
                log.info("The scrub of pool {} is cancelled.", pool.name());
                updateSchedule(pool, schedule -> schedule.cancelled(clock.instant()));
            }
            return new CancellationException();
        }
        backoff.note(pool.id());
        return Refusal.conflict(
                cause.code(), "The scrub stopped, and goes on once the pool is online. " + cause.detail());
    }

    private void updateSchedule(Pool pool, UnaryOperator<ScrubSchedule> change) {
        pools.update(pool.id(), now -> now.withScrub(change.apply(now.scrub())));
    }
}
