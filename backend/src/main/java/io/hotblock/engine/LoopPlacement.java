package io.hotblock.engine;

import io.hotblock.engine.Reply.VirtualDiskStatus;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.springframework.stereotype.Component;

/** Spreads pools, adopted disks and images over the engine's loops, and remembers which loop has each. */
@Component
public class LoopPlacement {
    private final List<EngineLoop> loops;
    private final Map<UUID, EngineLoop> homes = new ConcurrentHashMap<>();
    private final EngineStates states;

    LoopPlacement(Engine engine) {
        loops = engine.loops();
        states = new EngineStates(loops);
    }

    /** The loop of a pool or an adopted virtual disk. The first call chooses the loop that has the fewest. */
    public synchronized EngineLoop loopOf(UUID id) {
        if (!homes.containsKey(id)) {
            Comparator<EngineLoop> byLoad =
                    Comparator.comparingInt(loop -> Collections.frequency(homes.values(), loop));
            homes.put(id, Collections.min(loops, byLoad));
        }
        return homes.get(id);
    }

    public void forget(UUID id) {
        homes.remove(id);
    }

    /** For commands that touch nothing that is open. */
    public EngineLoop anyLoop() {
        return loops.get(0);
    }

    /**
     * What is open on all loops. Waits for no disk. Among many virtual disks, one that is healthy, clean and left alone
     * may show figures that are half a minute old.
     */
    public EngineState state() {
        return states.take(false, List.of());
    }

    /** As {@link #state}, with this virtual disk as it is now. */
    public EngineState stateOf(UUID virtualDisk) {
        return states.take(false, List.of(virtualDisk));
    }

    /** As {@link #state}, with every virtual disk as it is now. */
    public EngineState thoroughState() {
        return states.take(true, List.of());
    }

    /** As {@link #state}, but about a second old at most. For watchers, who will look again. */
    public EngineState recentState() {
        return states.recent();
    }

    /** Runs a handover, during which the virtual disk keeps this status for as long as no loop has it. */
    public boolean whileBetweenLoops(VirtualDiskStatus last, BooleanSupplier handover) {
        states.beginHandover(last);
        try {
            return handover.getAsBoolean();
        } finally {
            states.endHandover(last.id());
        }
    }
}
