package io.hotblock.caching.shared;

import io.hotblock.caching.cache.Drains;
import io.hotblock.engine.Command;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.TenantStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Keeps shared caches and their virtual disks in agreement on who has space where. */
@Component
public class TenantReconciler {
    private final VirtualDisks virtualDisks;
    private final SharedCacheReconciler reconciler;
    private final Drains drains;
    private final ObjectLocks locks;
    private final BackgroundTasks background;

    private record Eviction(UUID sharedCache, UUID virtualDisk) {}

    TenantReconciler(
            VirtualDisks virtualDisks,
            SharedCacheReconciler reconciler,
            Drains drains,
            ObjectLocks locks,
            BackgroundTasks background) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.drains = drains;
        this.locks = locks;
        this.background = background;
    }

    /** Starts to free the space of virtual disks that left during a crash, or while an SSD was away. */
    public void reconcile(EngineState engineState) {
        for (SharedCacheStatus cache : engineState.sharedCaches().values()) {
            for (TenantStatus tenant : cache.tenants()) {
                UUID id = tenant.id();
                if (!tenant.isOpen() && hasLeft(id, cache.id()) && !locks.isTaken(id)) {
                    background.retry(
                            new Eviction(cache.id(), id),
                            () -> locks.run(id, () -> {
                                if (hasLeft(id, cache.id())) {
                                    reconciler.evict(cache.id(), id);
                                }
                            }));
                }
            }
        }
    }

    /** Moves the virtual disks onto the shared cache's present SSDs. Those that are offline follow when they return. */
    void follow(SharedCache cache, JobContext job) {
        Refusal first = null;
        for (VirtualDisk listed : virtualDisks.all()) {
            try {
                if (listed.shares(cache.id())) {
                    locks.run(
                            listed.id(),
                            () -> serving(listed.id())
                                    .filter(disk -> disk.shares(cache.id()))
                                    .ifPresent(disk -> drains.run(
                                            disk,
                                            new Command.SetCache(
                                                    disk.id(), disk.cache().settings(), List.of(), false, List.of()),
                                            job)));
                }
            } catch (Refusal refusal) {
                if (first == null) {
                    first = new Refusal(
                            refusal.status(),
                            refusal.code(),
                            "The SSDs are changed, but \"%s\" has not followed yet. Hotblock keeps trying. %s"
                                    .formatted(listed.name(), refusal.detail()));
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Only the record of an open virtual disk is sure to follow its label. */
    private boolean hasLeft(UUID virtualDisk, UUID sharedCache) {
        return serving(virtualDisk).filter(disk -> !disk.shares(sharedCache)).isPresent();
    }

    private Optional<VirtualDisk> serving(UUID id) {
        return virtualDisks.isOpen(id) && !virtualDisks.isStranded(id) ? virtualDisks.find(id) : Optional.empty();
    }
}
