package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineState;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Follows the virtual disks whose caches are loading their journals. */
@Component
public class CacheLoadProgress {
    private static final Logger log = LoggerFactory.getLogger(CacheLoadProgress.class);
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    private final Map<UUID, Long> reportedAtNanos = new HashMap<>();
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final ObjectLocks locks;
    private final BackgroundTasks background;

    CacheLoadProgress(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            ObjectLocks locks,
            BackgroundTasks background) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.locks = locks;
        this.background = background;
    }

    /** Logs the progress of long loads, and has changes that would wait for one refused. */
    public synchronized void report(EngineState engineState) {
        long nowNanos = System.nanoTime();
        reportedAtNanos.keySet().retainAll(engineState.loading().keySet());
        engineState.loading().forEach((id, progress) -> {
            if (nowNanos - reportedAtNanos.computeIfAbsent(id, first -> nowNanos) >= INTERVAL.toNanos()) {
                reportedAtNanos.put(id, nowNanos);
                locks.markLong(id, "The virtual disk's cache is still loading. Try again when it is online.");
                virtualDisks
                        .find(id)
                        .ifPresent(
                                disk -> log.info("The cache of {} is {}% loaded", disk.name(), (int) (100 * progress)));
            }
        });
    }

    /** For a stop. Returns at once. A load that is called off loses nothing. */
    public void callOff(EngineState engineState) {
        for (UUID id : engineState.loading().keySet()) {
            virtualDisks.find(id).ifPresent(disk -> background.start(new CallOff(id), () -> reconciler.close(disk)));
        }
    }

    private record CallOff(UUID virtualDisk) {}
}
