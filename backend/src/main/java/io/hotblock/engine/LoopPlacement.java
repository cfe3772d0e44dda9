package io.hotblock.engine;

import io.hotblock.engine.Reply.Status;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Spreads pools and adopted disks over the engine's loops, and remembers which loop has each. */
@Component
public class LoopPlacement {
    /** A little more than the supervisor takes between its rounds. */
    private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(1200);

    private final List<EngineLoop> loops;
    private final Map<UUID, EngineLoop> homes = new ConcurrentHashMap<>();
    private final AtomicReference<@Nullable Taken> latest = new AtomicReference<>();

    private record Taken(EngineState engineState, long atNanos) {}

    LoopPlacement(Engine engine) {
        loops = engine.loops();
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

    /** What is open on all loops. Waits for no disk. */
    public EngineState state() {
        long nowNanos = System.nanoTime();
        EngineState engineState = EngineState.of(loops.stream()
                .map(loop -> loop.control(new Command.Status(), Status.class))
                .toList());
        latest.updateAndGet(
                last -> last != null && last.atNanos() - nowNanos > 0 ? last : new Taken(engineState, nowNanos));
        return engineState;
    }

    /** As {@link #state}, but about a second old at most. For watchers, who will look again. */
    public EngineState recentState() {
        Taken last = latest.get();
        return last != null && System.nanoTime() - last.atNanos() < RECENT_NANOS ? last.engineState() : state();
    }
}
