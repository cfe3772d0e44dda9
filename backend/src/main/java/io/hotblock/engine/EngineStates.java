package io.hotblock.engine;

import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link EngineState} up to date. Callers that wait together share one look at the loops. */
final class EngineStates {
    /** A little more than the supervisor takes between its rounds. */
    private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(1200);

    private final List<LoopStatus> loops;

    /** The last statuses of virtual disks that may be on no loop, or on another than a look has yet to reach. */
    private final Map<UUID, VirtualDiskStatus> betweenLoops = new HashMap<>();

    private volatile @Nullable Taken latest;
    private @Nullable EngineState withoutPools;
    private Set<List<?>> conditions = Set.of();
    private long revision;

    private record Taken(EngineState engineState, long atNanos, boolean isThorough) {}

    EngineStates(List<EngineLoop> loops) {
        this.loops = loops.stream().map(LoopStatus::new).toList();
    }

    EngineState recent() {
        Taken last = latest;
        return last != null && System.nanoTime() - last.atNanos() < RECENT_NANOS
                ? last.engineState()
                : take(false, List.of());
    }

    EngineState take(boolean thorough, List<UUID> named) {
        long askedAtNanos = System.nanoTime();
        synchronized (this) {
            Taken last = latest;
            if (last != null
                    && last.atNanos() - askedAtNanos > 0
                    && (last.isThorough() || (!thorough && named.isEmpty()))) {
                return last.engineState();
            }
            long nowNanos = System.nanoTime();
            EngineState engineState = look(thorough, named);
            // What befalls a pool or a shared SSD shows in its idle virtual disks too.
            Set<List<?>> now = conditionsOf(engineState);
            if (!now.equals(conditions) && !thorough) {
                engineState = look(true, named);
            }
            conditions = now;
            latest = new Taken(engineState, nowNanos, thorough);
            return engineState;
        }
    }

    synchronized void beginHandover(VirtualDiskStatus last) {
        betweenLoops.put(last.id(), last);
    }

    synchronized void endHandover(UUID id) {
        betweenLoops.remove(id);
        withoutPools = null;
    }

    private EngineState look(boolean thorough, List<UUID> named) {
        for (LoopStatus loop : loops) {
            if (loop.refresh(thorough, named)) {
                withoutPools = null;
            }
        }
        if (withoutPools == null) {
            withoutPools = EngineState.withoutPools(loops, ++revision);
            betweenLoops.forEach(withoutPools.virtualDisks()::putIfAbsent);
            withoutPools.loading().keySet().removeAll(betweenLoops.keySet());
        }
        return withoutPools.withPools(loops);
    }

    private static Set<List<?>> conditionsOf(EngineState engineState) {
        Stream<List<?>> pools = engineState.pools().values().stream()
                .map(pool -> List.of(pool.id(), pool.state(), pool.needsReopening()));
        Stream<List<?>> ssds = engineState.sharedCaches().values().stream()
                .map(cache -> List.of(
                        cache.id(),
                        cache.members()
                                .map((DiskStatus ssd) -> Map.entry(ssd.id(), ssd.state()))
                                .toList()));
        return Stream.concat(pools, ssds).collect(Collectors.toSet());
    }
}
