package io.hotblock.monitoring.contention;

import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Reply.BottleneckKind;
import io.hotblock.engine.Reply.Contender;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.SharedCacheDirectory;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Asks every loop who has waited for what. The engine keeps the figures, so this costs nothing until it is asked. */
@Component
class Bottlenecks {
    private final Engine engine;
    private final VirtualDisks virtualDisks;
    private final Pools pools;
    private final SharedCacheDirectory sharedCaches;

    private record Place(BottleneckKind kind, @Nullable String name) {}

    Bottlenecks(Engine engine, VirtualDisks virtualDisks, Pools pools, SharedCacheDirectory sharedCaches) {
        this.engine = engine;
        this.virtualDisks = virtualDisks;
        this.pools = pools;
        this.sharedCaches = sharedCaches;
    }

    /** The longest queue first. */
    List<Bottleneck> all() {
        Map<Place, List<Contender>> byPlace = new HashMap<>();
        Map<UUID, String> names = new HashMap<>();
        for (EngineLoop loop : engine.loops()) {
            for (Contender each : loop.control(new Command.Contention(), Contender[].class)) {
                virtualDisks.find(each.virtualDisk()).ifPresent(disk -> {
                    names.put(disk.id(), disk.name());
                    byPlace.computeIfAbsent(new Place(each.kind(), nameOf(each, loop)), place -> new ArrayList<>())
                            .add(each);
                });
            }
        }
        return byPlace.entrySet().stream()
                .flatMap(each ->
                        Bottleneck.of(each.getKey().kind(), each.getKey().name(), each.getValue(), names::get).stream())
                .sorted(Comparator.comparingDouble(Bottleneck::waiting).reversed())
                .toList();
    }

    private @Nullable String nameOf(Contender contender, EngineLoop loop) {
        return switch (contender.kind()) {
            case POOL -> pools.find(contender.id()).map(Pool::name).orElse(null);
            case SHARED_CACHE -> sharedCaches.nameOf(contender.id());
            case LOOP -> String.valueOf(loop.index());
            case LIMITS -> null;
        };
    }
}
