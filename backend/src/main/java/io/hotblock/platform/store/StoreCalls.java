package io.hotblock.platform.store;

import io.hotblock.platform.problem.StoreFailures;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the calls on the store's file, in order, on a thread that nobody interrupts. A caller gives up on one that
 * hangs, and H2 then shuts down as after any failed write. No other call is made until the hung one has returned and
 * been undone, so the store opens again as a crash just before that call would have left it.
 */
final class StoreCalls {
    private static final Logger log = LoggerFactory.getLogger(StoreCalls.class);
    /** For a disk that is only busy. A file system that is frozen hangs the probe too, which tells sooner. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final int LOOK_MILLIS = 250;

    private final FolderHealth health;
    private final FileThread thread = new FileThread("store-file");
    private int abandoned;

    interface Call<T> {
        T make() throws IOException;
    }

    interface Step {
        void make() throws IOException;
    }

    StoreCalls(FolderHealth health) {
        this.health = health;
    }

    FolderHealth health() {
        return health;
    }

    <T> T make(Call<T> call) throws IOException {
        return make(call, () -> {});
    }

    /** {@code undo} follows a call that succeeds after its caller has given up. */
    <T> T make(Call<T> call, Step undo) throws IOException {
        var result = new CompletableFuture<T>();
        synchronized (this) {
            if (abandoned > 0) {
                throw hung();
            }
            thread.start(() -> run(call, undo, result));
        }
        return await(result);
    }

    /** For a step that must be made in the end, however long that takes. */
    void makeSoonerOrLater(Step step) throws IOException {
        var done = new CompletableFuture<Void>();
        thread.start(() -> {
            quietly(step);
            settle(() -> done.complete(null));
        });
        try {
            await(done);
        } catch (StoreFailures.Unusable later) {
            // It stays in line.
        }
    }

    private <T> void run(Call<T> call, Step undo, CompletableFuture<T> result) {
        try {
            boolean isWanted = !result.isCancelled();
            if (isWanted && result.complete(call.make())) {
                return;
            } else if (isWanted) {
                quietly(undo);
            }
            settle(() -> false);
        } catch (IOException | RuntimeException e) {
            settle(() -> result.completeExceptionally(e));
        }
    }

    private <T> T await(CompletableFuture<T> result) throws IOException {
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return result.get(hangs() ? 0 : LOOK_MILLIS, TimeUnit.MILLISECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                } catch (ExecutionException e) {
                    if (e.getCause() instanceof RuntimeException unchecked) {
                        throw unchecked;
                    }
                    throw (IOException) e.getCause();
                } catch (TimeoutException e) {
                    health.probe();
                    if (hangs() && abandon(result)) {
                        throw hung();
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized boolean hangs() {
        return abandoned > 0
                || thread.hasBeenBusyFor(health.isProbeStuck() ? Duration.ofMillis(LOOK_MILLIS) : PATIENCE);
    }

    private synchronized boolean abandon(CompletableFuture<?> result) {
        if (!result.cancel(false)) {
            return false;
        }
        abandoned++;
        health.setStoreHangs(true);
        return true;
    }

    /** {@code delivery} returns false if the caller has given up. */
    private synchronized void settle(BooleanSupplier delivery) {
        if (!delivery.getAsBoolean()) {
            health.setStoreHangs(--abandoned > 0);
        }
    }

    private synchronized IOException hung() {
        return new StoreFailures.Unusable(
                health.fault().map(FolderHealth.Fault::message).orElse("The data folder did not answer."));
    }

    private static void quietly(Step step) {
        try {
            step.make();
        } catch (IOException e) {
            log.warn("Cannot tidy up the store's file: {}", e.toString());
        }
    }
}
