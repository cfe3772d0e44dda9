package io.hotblock.platform.job;

import io.hotblock.platform.job.Job.State;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;

/**
 * Runs jobs. Those of one subject and lane run in the order of their submission; others run side by side, each on a thread of
 * its own, so that one stuck on a dead disk holds up no other subject.
 */
@Component
public class Jobs {
    static final int MAX_UNENDED = 1000;

    private static final Logger log = LoggerFactory.getLogger(Jobs.class);
    private static final int STOP_WAIT_SECONDS = 10;
    private static final Problem INTERRUPTED = Problem.of(new Refusal(
            HttpStatus.SERVICE_UNAVAILABLE,
            "interrupted",
            "Hotblock stopped before this job ended. Check what it was changing, and ask again if need be."));

    private final JobHistory history;
    private final Waiter waits;

    /** In order of submission. The first of each lane is the one that runs. */
    private final Map<UUID, Task> unended = new LinkedHashMap<>();

    private volatile boolean stopping;

    /** {@code kind} is null for the subject's main lane. */
    private record Lane(String subject, @Nullable String kind) {}

    private record Task(UUID id, Lane lane, JobWork work, JobContext context, CompletableFuture<Void> end) {
        String subject() {
            return lane.subject();
        }
    }

    /** How a request waits for the end of a job. */
    public interface Waiter {
        void until(CompletableFuture<?> end);
    }

    Jobs(JobHistory history, Waiter waits) {
        this.history = history;
        this.waits = waits;
        history.failUnended(INTERRUPTED);
    }

    /** Records a job and returns at once. Call it outside a transaction: the work starts on another thread. */
    public Job submit(String kind, String subject, JobWork work) {
        return submit(kind, new Lane(subject, null), work);
    }

    /** As {@link #submit}, in a lane of its kind's own: it neither waits for the subject's other jobs nor holds them up. */
    public Job submitAside(String kind, String subject, JobWork work) {
        return submit(kind, new Lane(subject, kind), work);
    }

    /** As {@link #submit}, in a lane that it has to itself. */
    public Job submitAlone(String kind, String subject, JobWork work) {
        return submit(kind, new Lane(subject, UUID.randomUUID().toString()), work);
    }

    /** As {@link #submitAside}, and cancels the jobs that are ahead of it. */
    public synchronized Job supersede(String kind, String subject, JobWork work) {
        var lane = new Lane(subject, kind);
        List<Task> ahead = unended.values().stream()
                .filter(task -> task.lane().equals(lane))
                .toList();
        Job job = submit(kind, lane, work);
        ahead.forEach(task -> cancel(task.id()));
        return job;
    }

    private synchronized Job submit(String kind, Lane lane, JobWork work) {
        if (stopping) {
            throw new Refusal(HttpStatus.SERVICE_UNAVAILABLE, "stopping", "Hotblock is stopping. Ask again later.");
        } else if (unended.size() >= MAX_UNENDED) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-jobs",
                    "%d jobs have not ended yet. Wait for some, or cancel them.".formatted(MAX_UNENDED));
        }
        var job = history.queued(kind, lane.subject());
        var task = new Task(job.id(), lane, work, new JobContext(), new CompletableFuture<>());
        unended.put(task.id(), task);
        if (isRunning(task)) {
            start(task);
        }
        return job;
    }

    /** The 202 of a route that has submitted {@code job}; with {@code wait}, once the job has ended. */
    public ResponseEntity<Job> accepted(Job job, boolean wait) {
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/jobs/" + job.id()))
                .body(wait ? await(job.id()) : job);
    }

    /** Tells work that sees {@link JobContext#cancelled()} that it was the stop, and no admin. */
    public boolean isStopping() {
        return stopping;
    }

    public synchronized boolean hasEnded(UUID id) {
        return !unended.containsKey(id);
    }

    /** Not counting those that run aside. */
    public boolean hasJobs(String subject) {
        return firstOf(new Lane(subject, null)) != null;
    }

    public synchronized boolean hasJobsInAnyLane(String subject) {
        return unended.values().stream().anyMatch(task -> task.subject().equals(subject));
    }

    public boolean hasJobsAside(String kind, String subject) {
        return firstOf(new Lane(subject, kind)) != null;
    }

    Job require(UUID id) {
        return withProgress(history.find(id).orElseThrow(() -> Refusal.notFound("job", id)));
    }

    /** The job once it has ended. A request whose caller has left gets it sooner. */
    public Job await(UUID id) {
        var task = task(id);
        if (task != null) {
            waits.until(task.end());
        }
        return require(id);
    }

    Job withProgress(Job job) {
        var task = task(job.id());
        return task == null ? job : task.context().shownIn(job);
    }

    /** A queued job never runs. A running one is asked to give up, and may succeed all the same. */
    synchronized Job cancel(UUID id) {
        var task = unended.get(id);
        if (task == null) {
            if (require(id).state() != State.CANCELLED) {
                throw Refusal.conflict("job-ended", "This job has ended, so it cannot be cancelled.");
            }
        } else if (isRunning(task)) {
            task.context().cancel();
        } else {
            history.ended(id, State.CANCELLED, 0, null, null);
            retire(task);
        }
        return require(id);
    }

    /** Comes before anything else stops, so that running work can finish and waiting requests get their reply. */
    @EventListener(ContextClosedEvent.class)
    void stop() {
        List<Task> tasks;
        synchronized (this) {
            stopping = true;
            tasks = List.copyOf(unended.values());
        }
        tasks.forEach(task -> task.context().cancel());
        CompletableFuture.allOf(tasks.stream().map(Task::end).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, STOP_WAIT_SECONDS, TimeUnit.SECONDS)
                .join();
        history.failUnended(INTERRUPTED);
        tasks.forEach(task -> task.end().complete(null));
    }

    private void start(Task task) {
        var thread = new Thread(() -> run(task), "job-" + task.id());
        thread.setDaemon(true);
        thread.start();
    }

    private void run(Task task) {
        try {
            if (stopping) {
                throw new CancellationException();
            }
            history.started(task.id());
            history.ended(task.id(), State.SUCCEEDED, 1, task.work().run(task.context()), null);
        } catch (CancellationException e) {
            gaveUp(task, stopping ? State.FAILED : State.CANCELLED, stopping ? INTERRUPTED : null);
        } catch (Refusal refusal) {
            log.warn("Job {} on {} failed: {}", task.id(), task.subject(), refusal.detail());
            gaveUp(task, State.FAILED, Problem.of(refusal));
        } catch (Exception | Error e) {
            log.error("Job {} on {} failed", task.id(), task.subject(), e);
            gaveUp(task, State.FAILED, Problem.ofFault(e));
        } finally {
            retire(task);
        }
    }

    private void gaveUp(Task task, State state, @Nullable Problem error) {
        history.ended(task.id(), state, task.context().progress(), null, error);
    }

    private synchronized void retire(Task task) {
        var wasRunning = isRunning(task);
        unended.remove(task.id());
        task.end().complete(null);
        var next = firstOf(task.lane());
        if (wasRunning && next != null) {
            start(next);
        }
    }

    private boolean isRunning(Task task) {
        return task.equals(firstOf(task.lane()));
    }

    private synchronized @Nullable Task firstOf(Lane lane) {
        return unended.values().stream()
                .filter(task -> task.lane().equals(lane))
                .findFirst()
                .orElse(null);
    }

    private synchronized @Nullable Task task(UUID id) {
        return unended.get(id);
    }

    /** What a job does. */
    @FunctionalInterface
    public interface JobWork {
        /**
         * Returns the job's result. A {@code Refusal} fails the job with its code. Work that sees
         * {@link JobContext#cancelled()} and can give up safely throws a {@code CancellationException}.
         */
        @Nullable
        Object run(JobContext context) throws Exception;
    }
}
