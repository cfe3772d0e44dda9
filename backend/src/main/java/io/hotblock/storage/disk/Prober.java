package io.hotblock.storage.disk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.Adoption;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Comparison;
import io.hotblock.engine.Reply.Inspection;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import jakarta.annotation.PreDestroy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * Reads what is on a device, giving up on one that hangs. However often it is asked, one read waits there.
 *
 * <p>The engine learns whether a disk is busy by opening it exclusively for a moment, so two reads of one disk would
 * take each other for a holder. They take a lock here. A claim needs no lock, as the engine waits out such a moment.
 */
@Component
public class Prober {
    /** Longer than a sleeping hard disk takes to spin up. */
    private static final int PATIENCE_SECONDS = 20;

    private final LoopPlacement placement;
    private final Devices devices;
    private final ExecutorService threads = Executors.newCachedThreadPool(BackgroundTasks.daemons("probe-"));
    private final List<Device> beingRead = new ArrayList<>();

    Prober(LoopPlacement placement, Devices devices) {
        this.placement = placement;
        this.devices = devices;
    }

    Probe probe(Device device) {
        return read(device, () -> placement.anyLoop().control(new Command.ProbeDisk(device.path()), Probe.class));
    }

    /** Compares the disk at a request's path with an adopted disk's fingerprint. */
    public Comparison compare(String path, Adoption adoption) {
        return compare(devices.require(path), adoption);
    }

    Comparison compare(Device device, Adoption adoption) {
        var command = new Command.CompareDisk(device.path(), device.hardware().id(), adoption.fingerprint());
        return read(device, () -> placement.anyLoop().control(command, Comparison.class));
    }

    /** Reads the label of a disk, or of a state file, which is no device and takes no lock. */
    public Inspection inspect(String path) {
        Supplier<Inspection> inspection =
                () -> placement.anyLoop().control(new Command.InspectDisk(path, false), Inspection.class);
        return devices.at(path).map(device -> read(device, inspection)).orElseGet(inspection);
    }

    /** Runs anything else that opens the device for a moment. It must not return null. */
    <T> T read(Device device, Supplier<T> reading) {
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        takeTurn(device, deadlineNanos);
        T found;
        try {
            found = CompletableFuture.supplyAsync(reading, threads)
                    .whenComplete((result, failure) -> endTurn(device))
                    .copy()
                    .completeOnTimeout(null, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS)
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? refusal : e;
        }
        if (found == null) {
            throw noAnswer(device);
        }
        return found;
    }

    private synchronized void takeTurn(Device device, long deadlineNanos) {
        while (beingRead.stream().anyMatch(device::excludes)) {
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw noAnswer(device);
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw Refusal.conflict("busy", "The wait for " + device.path() + " was interrupted. Try again.");
            }
        }
        beingRead.add(device);
    }

    private synchronized void endTurn(Device device) {
        beingRead.remove(device);
        notifyAll();
    }

    private static Refusal noAnswer(Device device) {
        return Refusal.conflict(
                "io-error", "%s did not answer within %d seconds.".formatted(device.path(), PATIENCE_SECONDS));
    }

    @PreDestroy
    void stop() {
        threads.shutdown();
    }
}
