package io.hotblock.appliance.replication;

import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents;
import java.time.Clock;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Starts runs, on request and on schedule. A virtual disk has one at a time, and the appliance a few. */
@Component
public class Runs {
    private static final String KIND = "replication";
    private static final int MOST_AT_ONCE = 4;
    private static final int LOOK_MILLIS = 200;

    private final Run.Parts parts;
    private final Replications replications;
    private final Jobs jobs;
    private final BackgroundTasks background;
    private final Clock clock;
    /** Each virtual disk's jobs that may not have ended, from the oldest. */
    private final Map<UUID, List<UUID>> submitted = new ConcurrentHashMap<>();

    private final Set<UUID> running = new HashSet<>();

    Runs(Run.Parts parts, Replications replications, Jobs jobs, BackgroundTasks background, Clock clock) {
        this.parts = parts;
        this.replications = replications;
        this.jobs = jobs;
        this.background = background;
        this.clock = clock;
    }

    /** Starts the runs that are due, and returns at once. A virtual disk that has become a replica sends no more. */
    public void reconcile() {
        Instant now = clock.instant();
        replications.all().forEach((disk, replication) -> {
            if (parts.replicas().isReplica(disk.id())) {
                background.retry(replication, () -> replications.delete(disk.id()));
            } else if (jobOf(disk.id()).isEmpty()
                    && replication.nextRun(now).filter(due -> !due.isAfter(now)).isPresent()
                    && !parts.reconciler().isOpening(disk)) {
                background.retry(replication, () -> start(disk, false));
            }
        });
    }

    Job start(VirtualDisk disk, boolean full) {
        Replication replication = replications.require(disk);
        parts.replicas().requireOrdinary(disk);
        Job job = jobs.submitAside(
                KIND, disk.name(), context -> inTurn(disk.id(), context, () -> run(replication, full, context)));
        submitted.compute(
                disk.id(),
                (id, earlier) ->
                        Stream.concat(unended(earlier), Stream.of(job.id())).toList());
        return job;
    }

    Optional<UUID> jobOf(UUID virtualDisk) {
        return unended(submitted.get(virtualDisk)).findFirst();
    }

    @EventListener
    void on(VirtualDiskEvents.VirtualDiskDeleted event) {
        submitted.remove(event.id());
    }

    private Stream<UUID> unended(@Nullable List<UUID> ids) {
        return ids == null ? Stream.of() : ids.stream().filter(id -> !jobs.hasEnded(id));
    }

    /** A run that the stop cuts short is not recorded, so a schedule goes on with it after the start. */
    private Run.Result run(Replication replication, boolean full, JobContext job) {
        Instant started = clock.instant();
        var run = new Run(parts, replication, full, job);
        Replication.Failure failure = null;
        try {
            return run.call();
        } catch (CancellationException e) {
            throw e;
        } catch (RuntimeException e) {
            Problem problem = e instanceof Refusal refusal ? Problem.of(refusal) : Problem.ofFault(e);
            failure = new Replication.Failure(problem.code(), problem.detail());
            throw e;
        } finally {
            var ended = new Replication.LastRun(started, clock.instant(), run.sentBytes(), failure);
            if (!jobs.isStopping()) {
                replications.update(replication, now -> now.with(ended));
            }
        }
    }

    /** Jobs take turns by name, which a virtual disk can change. */
    private Run.Result inTurn(UUID virtualDisk, JobContext job, Supplier<Run.Result> run) throws InterruptedException {
        synchronized (running) {
            while (running.size() >= MOST_AT_ONCE || !running.add(virtualDisk)) {
                if (job.cancelled()) {
                    throw new CancellationException();
                }
                running.wait(LOOK_MILLIS);
            }
        }
        try {
            return run.get();
        } finally {
            synchronized (running) {
                running.remove(virtualDisk);
                running.notifyAll();
            }
        }
    }
}
