package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import java.util.ArrayList;
import java.util.List;

/**
 * Holds a virtual disk's NBD hosts to its reservations, as hosts that are not registered. The engine cannot take a
 * request back, so a reservation is granted only once their earlier changes have ended. It is used on that disk's loop
 * only.
 */
public final class NbdFence {
    private final LogicalUnit unit;
    private final List<Runnable> waiting = new ArrayList<>();
    private int connections;
    private int changesInEngine;

    NbdFence(LogicalUnit unit) {
        this.unit = unit;
    }

    /** Whether the request may go to the engine. If so, the caller must tell when it has {@link #ended}. */
    public boolean tryPass(Operation operation) {
        if (operation.changesData()) {
            boolean admitted = unit.admitsAnyone(false);
            changesInEngine += admitted ? 1 : 0;
            return admitted;
        }
        // A flush changes nothing, and a host is owed what it wrote before it was fenced.
        return operation == Operation.FLUSH || unit.admitsAnyone(true);
    }

    public void ended(Operation operation) {
        changesInEngine -= operation.changesData() ? 1 : 0;
        if (!waiting.isEmpty() && isTight()) {
            List<Runnable> steps = List.copyOf(waiting);
            waiting.clear();
            steps.forEach(Runnable::run);
        }
    }

    /** Once none of the connection's requests is in the engine. */
    public void leave() {
        connections--;
        unit.endIfUnused();
    }

    void join() {
        connections++;
    }

    boolean hasConnections() {
        return connections > 0;
    }

    /** Runs {@code step}, perhaps at once, when no change that the reservations forbid can still land. */
    void whenTight(Runnable step) {
        if (isTight()) {
            step.run();
        } else {
            waiting.add(step);
        }
    }

    private boolean isTight() {
        return changesInEngine == 0 || unit.admitsAnyone(false);
    }
}
