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
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

/** Keeps shared caches and their virtual disks in agreement on who has space where. */
@Component
public class TenantReconciler {
    /** Each may have to drain, and the hard disks are shared with hosts. */
    private static final int AT_ONCE = 4;

    private final VirtualDisks virtualDisks;
    private final Passes passes;
    private final SharedCacheReconciler reconciler;
    private final Drains drains;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final Conversions conversions;

    private record Eviction(UUID sharedCache, UUID virtualDisk) {}

    TenantReconciler(
            VirtualDisks virtualDisks,
            SharedCacheReconciler reconciler,
            Drains drains,
            ObjectLocks locks,
            BackgroundTasks background,
            Conversions conversions) {
        this.virtualDisks = virtualDisks;
        passes = virtualDisks.newPasses();
        this.reconciler = reconciler;
        this.drains = drains;
        this.locks = locks;
        this.background = background;
        this.conversions = conversions;
    }

    /** Starts to free the space of virtual disks that left during a crash, or while an SSD was away. */
    public void reconcile(EngineState engineState) {
        if (!passes.isDue(engineState.revision())) {
            return;
        }
        for (SharedCacheStatus cache : engineState.sharedCaches().values()) {
            for (TenantStatus tenant : cache.tenants()) {
                UUID id = tenant.id();
                if (!tenant.isOpen()) {
                    passes.again();
                }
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

    void followAll(UUID sharedCache, JobContext job) {
        follow(
                sharedCache,
                virtualDisks.all().stream()
                        .filter(disk -> disk.shares(sharedCache))
                        .toList(),
                job);
    }

    /** Moves virtual disks onto the shared cache's present SSDs and mirror. Those that are offline follow when they return. */
    public void follow(UUID sharedCache, List<VirtualDisk> tenants, JobContext job) {
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, BackgroundTasks.daemons("follow-"));
        var done = new AtomicInteger();
        CompletableFuture<?>[] moves = tenants.stream()
                .map(tenant -> CompletableFuture.runAsync(
                        () -> {
                            follow(sharedCache, tenant, job, tenants.size() == 1);
                            job.progress((double) done.incrementAndGet() / tenants.size());
                        },
                        threads))
                .toArray(CompletableFuture<?>[]::new);
        threads.shutdown();
        try {
            CompletableFuture.allOf(moves).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private void follow(UUID sharedCache, VirtualDisk listed, JobContext job, boolean isAlone) {
        try {
            locks.run(
                    listed.id(),
                    () -> serving(listed.id())
                            .filter(disk -> disk.shares(sharedCache))
                            .ifPresent(disk -> {
                                var command = new Command.SetCache(
                                        disk.id(), disk.cache().settings(), List.of(), false, List.of());
                                drains.run(disk, command, job, isAlone);
                            }));
        } catch (Refusal refusal) {
            throw new Refusal(
                    refusal.status(),
                    refusal.code(),
                    "The shared cache is changed, but \"%s\" has not followed yet. Hotblock keeps trying. %s"
                            .formatted(listed.name(), refusal.detail()));
        }
    }

    /** Only the record of an open virtual disk is sure to follow its label. */
    private boolean hasLeft(UUID virtualDisk, UUID sharedCache) {
        return !conversions.isUnsettled(virtualDisk)
                && serving(virtualDisk)
                        .filter(disk -> !disk.shares(sharedCache))
                        .isPresent();
    }

    private Optional<VirtualDisk> serving(UUID id) {
        return virtualDisks.isOpen(id) && !virtualDisks.isStranded(id) ? virtualDisks.find(id) : Optional.empty();
    }
}
