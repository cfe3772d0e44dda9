package io.hotblock.disk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import jakarta.annotation.PreDestroy;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.springframework.stereotype.Component;

/** Reads what is on a device, giving up on one that hangs. However often it is asked, one read waits there. */
@Component
class Prober {
    /** Longer than a sleeping hard disk takes to spin up. */
    private static final int PATIENCE_SECONDS = 20;

    private final Placement placement;
    private final ExecutorService threads = Executors.newCachedThreadPool(Chores.daemons("probe-"));
    private final Map<String, CompletableFuture<Probe>> latest = new ConcurrentHashMap<>();

    Prober(Placement placement) {
        this.placement = placement;
    }

    Probe probe(Device device) {
        latest.values().removeIf(CompletableFuture::isDone);
        CompletableFuture<Probe> reading = latest.computeIfAbsent(
                device.fingerprint(),
                fingerprint -> CompletableFuture.supplyAsync(
                        () -> placement.anyLoop().control(new Command.ProbeDisk(device.path()), Probe.class), threads));
        Probe probe;
        try {
            probe = reading.copy()
                    .completeOnTimeout(null, PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? refusal : e;
        }
        if (probe == null) {
            throw Refusal.conflict(
                    "io-error", "%s did not answer within %d seconds.".formatted(device.path(), PATIENCE_SECONDS));
        }
        return probe;
    }

    @PreDestroy
    void stop() {
        threads.shutdown();
    }
}
