package io.hotblock.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Health;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Scrubbed;
import io.hotblock.job.Job;
import io.hotblock.job.JobContext;
import io.hotblock.job.Jobs;
import io.hotblock.pool.PoolEvents.ScrubEnded;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import java.time.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Runs scrubs as jobs: when asked, when they are due, and to finish one that was cut short. They take no turn. */
@Component
class Scrubs {
    private static final Logger log = LoggerFactory.getLogger(Scrubs.class);
    private static final String KIND = "scrub";
    private static final ThreadFactory THREADS = Chores.daemons("scrub-");
    private static final Duration POLL = Duration.ofMillis(200);

    /** A crash repeats at most this share of a scrub. */
    private static final double STEP = 0.01;

    private final Pools pools;
    private final Placement placement;
    private final Jobs jobs;
    private final Clock clock;
    private final ApplicationEventPublisher events;
    private final Attempts attempts = new Attempts();

    Scrubs(Pools pools, Placement placement, Jobs jobs, Clock clock, ApplicationEventPublisher events) {
        this.pools = pools;
        this.placement = placement;
        this.jobs = jobs;
        this.clock = clock;
        this.events = events;
    }

    synchronized Job request(String name) {
        Pool pool = pools.require(name);
        pool.level().requireRedundant("there is nothing to check its data against");
        PoolStatus status = placement.snapshot().pools().get(pool.id());
        if (status == null) {
            throw pools.offline(pool);
        }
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

    synchronized void tend(PoolStatus status) {
        if (status.state() != Health.ONLINE || jobs.hasJobsAside(KIND, status.name()) || jobs.isStopping()) {
            return;
        }
        // Read only now, since a job records its end just before it ends.
        pools.find(status.id())
                .filter(pool -> pool.scrub().dueAt(clock.instant()) && attempts.allow(pool.id()))
                .ifPresent(pool ->
                        submit(pool, Objects.requireNonNullElse(pool.scrub().resumeAt(), 0.0)));
    }

    private Job submit(Pool pool, double from) {
        plan(pool, plan -> plan.reached(from));
        return jobs.submitAside(KIND, pool.name(), job -> {
            log.info("Scrubbing pool {} from {}%.", pool.name(), (int) (100 * from));
            try {
                return ended(pool, run(pool, from, job));
            } catch (Refusal refusal) {
                throw stoppedShort(pool, job, refusal);
            }
        });
    }

    private Scrubbed run(Pool pool, double from, JobContext job) throws InterruptedException {
        EngineLoop loop = placement.loopOf(pool.id());
        var scrub = new FutureTask<>(() -> loop.control(new Command.ScrubPool(pool.id(), from), Scrubbed.class));
        THREADS.newThread(scrub).start();
        var pace = new Pace(job);
        double recorded = from;
        while (true) {
            try {
                return scrub.get(POLL.toMillis(), TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                throw e.getCause() instanceof Refusal refusal ? refusal : new IllegalStateException(e);
            } catch (TimeoutException stillRunning) {
                PoolStatus status = placement.snapshot().pools().get(pool.id());
                if (status != null && status.scrubProgress() != null) {
                    pace.report(status.scrubProgress());
                    if (status.scrubProgress() >= recorded + STEP) {
                        recorded = status.scrubProgress();
                        plan(pool, plan -> plan.reached(status.scrubProgress()));
                    }
                    if (job.cancelled()) {
                        loop.control(new Command.CancelScrub(pool.id()), Void.class);
                    }
                }
            }
        }
    }

    private ScrubPlan.Result ended(Pool pool, Scrubbed found) {
        PoolStatus status = placement.snapshot().pools().get(pool.id());
        if (status == null) {
            throw pools.offline(pool);
        }
        var result = ScrubPlan.Result.of(clock.instant(), found, status);
        plan(pool, plan -> plan.ended(result));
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
                plan(pool, plan -> plan.cancelled(clock.instant()));
            }
            return new CancellationException();
        }
        attempts.note(pool.id());
        return Refusal.conflict(
                cause.code(), "The scrub stopped, and goes on once the pool is online. " + cause.detail());
    }

    private void plan(Pool pool, UnaryOperator<ScrubPlan> change) {
        pools.update(pool.id(), now -> now.withScrub(change.apply(now.scrub())));
    }
}
