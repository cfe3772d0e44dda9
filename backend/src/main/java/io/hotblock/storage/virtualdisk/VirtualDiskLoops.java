package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopBinding;
import io.hotblock.engine.LoopLoads;
import io.hotblock.engine.LoopPlacement;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/**
 * Which loop has each virtual disk. One in a pool begins on the emptiest loop if it has a cache, and otherwise on its
 * pool's, where all its requests end. Only a handover changes that.
 */
@Component
class VirtualDiskLoops {
    private final List<EngineLoop> loops;
    private final LoopPlacement placement;
    private final LoopLoads loads;
    private final VirtualDisks virtualDisks;
    private final Map<UUID, LoopBinding> bindings = new ConcurrentHashMap<>();

    VirtualDiskLoops(Engine engine, LoopPlacement placement, LoopLoads loads, VirtualDisks virtualDisks) {
        loops = engine.loops();
        this.placement = placement;
        this.loads = loads;
        this.virtualDisks = virtualDisks;
    }

    /** The loop that has it, or will. */
    EngineLoop of(VirtualDisk disk) {
        return bindingOf(disk).loop();
    }

    synchronized LoopBinding bindingOf(VirtualDisk disk) {
        if (!bindings.containsKey(disk.id())) {
            bindings.put(disk.id(), new LoopBinding(firstLoopOf(disk)));
        }
        return bindings.get(disk.id());
    }

    Map<UUID, LoopBinding> bindings() {
        return Collections.unmodifiableMap(bindings);
    }

    /** For one in a pool: among the loops that have room, the one with the fewest others that do not need their pool's. */
    EngineLoop emptiestFor(VirtualDisk disk) {
        int[] counts = new int[loops.size()];
        bindings.forEach((id, binding) -> {
            VirtualDisk other =
                    id.equals(disk.id()) ? null : virtualDisks.find(id).orElse(null);
            if (other != null && (other.cache() != null || other.poolId() == null)) {
                counts[binding.loop().index()]++;
            }
        });
        List<Double> shares = loads.busyShares();
        EngineLoop pools = placement.loopOf(disk.poolId());
        return Collections.min(
                loops,
                Comparator.comparing((EngineLoop loop) -> shares.get(loop.index()) >= LoopLoads.SATURATED)
                        .thenComparingInt(loop -> counts[loop.index()])
                        .thenComparing(loop -> !loop.equals(pools)));
    }

    void forget(UUID id) {
        bindings.remove(id);
    }

    private EngineLoop firstLoopOf(VirtualDisk disk) {
        if (disk.poolId() == null) {
            return placement.loopOf(disk.id());
        }
        return disk.cache() == null ? placement.loopOf(disk.poolId()) : emptiestFor(disk);
    }
}
