package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopPlacement;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/**
 * Which loop has each virtual disk: its pool's, except that one that has moved stays where it was until it is closed.
 */
@Component
class VirtualDiskLoops {

    private final LoopPlacement placement;

    private final Map<UUID, EngineLoop> pinned = new ConcurrentHashMap<>();

    VirtualDiskLoops(LoopPlacement placement) {
        this.placement = placement;
    }

    /** The loop that has it, or will. */
    EngineLoop of(VirtualDisk disk) {
        EngineLoop loop = pinned.get(disk.id());
        return loop != null ? loop : homeOf(disk);
    }

    /** The loop on which it is opened next. */
    EngineLoop homeOf(VirtualDisk disk) {
        return placement.loopOf(Objects.requireNonNullElse(disk.poolId(), disk.id()));
    }

    /** Before its record names another pool. */
    void pin(VirtualDisk disk) {
        pinned.put(disk.id(), of(disk));
    }

    /** Returns the loop on which it may still be open. */
    Optional<EngineLoop> unpin(UUID id) {
        return Optional.ofNullable(pinned.remove(id));
    }
}
