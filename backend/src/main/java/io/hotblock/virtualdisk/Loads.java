package io.hotblock.virtualdisk;

import io.hotblock.engine.Snapshot;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Follows the virtual disks whose caches are loading their journals. */
@Component
public class Loads {
    private static final Logger log = LoggerFactory.getLogger(Loads.class);
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    private final Map<UUID, Long> reportedAtNanos = new HashMap<>();
    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Turns turns;
    private final Chores chores;

    Loads(VirtualDisks virtualDisks, VirtualDiskKeeper keeper, Turns turns, Chores chores) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.turns = turns;
        this.chores = chores;
    }

    /** Logs the progress of long loads, and has changes that would wait for one refused. */
    public synchronized void report(Snapshot snapshot) {
        long nowNanos = System.nanoTime();
        reportedAtNanos.keySet().retainAll(snapshot.loading().keySet());
        snapshot.loading().forEach((id, progress) -> {
            if (nowNanos - reportedAtNanos.computeIfAbsent(id, first -> nowNanos) >= INTERVAL.toNanos()) {
                reportedAtNanos.put(id, nowNanos);
                turns.markLong(id, "The virtual disk's cache is still loading. Try again when it is online.");
                virtualDisks
                        .find(id)
                        .ifPresent(
                                disk -> log.info("The cache of {} is {}% loaded", disk.name(), (int) (100 * progress)));
            }
        });
    }

    /** For a stop. Returns at once. A load that is called off loses nothing. */
    public void callOff(Snapshot snapshot) {
        for (UUID id : snapshot.loading().keySet()) {
            virtualDisks.find(id).ifPresent(disk -> chores.start(new CallOff(id), () -> keeper.close(disk)));
        }
    }

    private record CallOff(UUID virtualDisk) {}
}
