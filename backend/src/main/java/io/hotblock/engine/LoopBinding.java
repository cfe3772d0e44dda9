package io.hotblock.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ties a virtual disk, and all that serves it, to one loop at a time. Its tasks run on that loop. Between two loops none
 * runs, so what only its tasks and its followers touch needs no lock.
 */
public final class LoopBinding implements Executor {
    /** Moving this much costs a loop about as much as a request does. */
    private static final int BYTES_PER_UNIT_OF_WORK = 32 << 10;

    private static final long LOOK_EVERY_NANOS = 200_000;

    /** What sends requests, such as a connection. All methods are called on the binding's loop. */
    public interface Follower {
        /** Starts no more requests. Returns whether it has none in the engine, and no step of it waits on the loop. */
        boolean pause();

        /** Once all have paused. From now on the loop must not call it. */
        void leave();

        /** After a pause, whether or not it has left. The loop may be another. */
        void resume();
    }

    private final Set<Follower> followers = new LinkedHashSet<>();

    /** It has one writer, so it needs no atomic addition. */
    private final AtomicLong work = new AtomicLong();

    private volatile EngineLoop loop;

    /** Null unless it is between loops. */
    private @Nullable List<Runnable> held;

    public LoopBinding(EngineLoop loop) {
        this.loop = loop;
    }

    /** Any loop takes the virtual disk's commands, so one that is out of date will do for those. */
    public EngineLoop loop() {
        return loop;
    }

    /** From any thread. Tasks that meet a change of loops may run in another order. */
    @Override
    public void execute(Runnable task) {
        EngineLoop present = loop;
        present.execute(() -> runOn(present, task));
    }

    /** Adds a request to this round's batch. On the loop only. */
    public void submitRequest(int handle, EngineRequest request) {
        long bytes = request.buffer == null || request.operation == Operation.MAP ? 0 : request.lengthBytes;
        work.setOpaque(work.getPlain() + 1 + bytes / BYTES_PER_UNIT_OF_WORK);
        loop.submitRequest(handle, request);
    }

    /** Its requests so far, with long ones counted as several. From any thread. */
    public long work() {
        return work.getOpaque();
    }

    /** On the loop only. */
    public void add(Follower follower) {
        followers.add(follower);
    }

    /** On the loop only. */
    public void remove(Follower follower) {
        followers.remove(follower);
    }

    /**
     * Pauses the followers, runs {@code handover}, and resumes them on {@code next}, or where they were if it throws.
     * Returns false, with nothing changed, if their requests do not end in time. One thread at a time, and not a loop.
     */
    public boolean moveTo(EngineLoop next, Duration patience, Runnable handover) {
        EngineLoop end = loop;
        try {
            long deadlineNanos = System.nanoTime() + patience.toNanos();
            while (!await(loop, this::tryLeave)) {
                if (deadlineNanos - System.nanoTime() < 0) {
                    return false;
                }
                LockSupport.parkNanos(LOOK_EVERY_NANOS);
            }
            handover.run();
            end = next;
            return true;
        } finally {
            EngineLoop chosen = end;
            await(chosen, () -> resumeOn(chosen));
        }
    }

    private void runOn(EngineLoop present, Runnable task) {
        synchronized (this) {
            if (held != null) {
                held.add(task);
                return;
            }
        }
        if (present.equals(loop)) {
            task.run();
        } else {
            execute(task);
        }
    }

    private boolean tryLeave() {
        boolean allRest = true;
        for (Follower follower : List.copyOf(followers)) {
            allRest &= follower.pause();
        }
        if (allRest) {
            synchronized (this) {
                held = new ArrayList<>();
            }
            followers.forEach(Follower::leave);
        }
        return allRest;
    }

    private boolean resumeOn(EngineLoop next) {
        List<Runnable> tasks;
        synchronized (this) {
            loop = next;
            tasks = held == null ? List.of() : held;
            held = null;
        }
        List.copyOf(followers).forEach(Follower::resume);
        tasks.forEach(this::execute);
        return true;
    }

    private static boolean await(EngineLoop on, Supplier<Boolean> step) {
        try {
            return CompletableFuture.supplyAsync(step, on).join();
        } catch (RejectedExecutionException stopped) {
            throw EngineException.stopping();
        }
    }
}
