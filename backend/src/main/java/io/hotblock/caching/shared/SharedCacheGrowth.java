package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.license.Licenses;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.text.Wording;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Lets a shared cache without a stated size take the room of larger SSDs. It does so once for each change of its SSDs,
 * as soon as it is whole and licensed, so it never takes what an admin frees later for another cache.
 */
@Component
class SharedCacheGrowth {
    private static final Logger log = LoggerFactory.getLogger(SharedCacheGrowth.class);
    private static final String JOB = "grow-shared-cache";

    private final SharedCaches caches;
    private final SharedCacheReconciler reconciler;
    private final SharedCacheSizing sizing;
    private final CacheAccounting accounting;
    private final Licenses licenses;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final TenantReconciler tenants;

    private record Growing(UUID sharedCache) {}

    SharedCacheGrowth(
            SharedCaches caches,
            SharedCacheReconciler reconciler,
            SharedCacheSizing sizing,
            CacheAccounting accounting,
            Licenses licenses,
            Jobs jobs,
            ObjectLocks locks,
            BackgroundTasks background,
            TenantReconciler tenants) {
        this.caches = caches;
        this.reconciler = reconciler;
        this.sizing = sizing;
        this.accounting = accounting;
        this.licenses = licenses;
        this.jobs = jobs;
        this.locks = locks;
        this.background = background;
        this.tenants = tenants;
    }

    /** Starts the growth that a crash, a missing SSD or the licence had put off, and returns at once. */
    void reconcile(EngineState engineState) {
        for (SharedCache cache : caches.all()) {
            if (cache.growthPending()
                    && !reconciler.isChanging(cache.id())
                    && canGrowNow(engineState.sharedCaches().get(cache.id()))) {
                background.retry(new Growing(cache.id()), () -> growInJob(cache));
            }
        }
    }

    /** Why it takes less than its SSDs could give, although no size is stated. */
    Optional<String> whyNotGrown(SharedCache cache) {
        if (cache.sizeBytes() != null || sizing.whole(cache).isEmpty()) {
            return Optional.empty();
        }
        return Optional.ofNullable(sizing.growth(cache).limit())
                .or(() -> Optional.of(
                        cache.growthPending()
                                ? "It grows once all of its SSDs work, and its virtual disks have left the old ones."
                                : "Resize it to the whole of its SSDs to use them."));
    }

    /** The caller has begun a change. Growth that is refused is not tried again by itself. */
    void growIfPending(UUID id, JobContext job) {
        if (locks.call(id, () -> grow(id))) {
            // One that was laid out for smaller SSDs can use the room only after this.
            tenants.followAll(id, job);
        }
    }

    /** Returns whether it has grown. */
    private boolean grow(UUID id) {
        SharedCache standing =
                caches.find(id).filter(SharedCache::growthPending).orElse(null);
        if (standing == null
                || (sizing.whole(standing).isPresent()
                        && !canGrowNow(reconciler.status(id).orElse(null)))) {
            return false;
        }
        SharedCache grown = accounting.atomically(() -> {
            accounting.release(id);
            SharedCache fitting = sizing.growth(standing).grown();
            if (fitting != null) {
                accounting.reserve(fitting);
            }
            return fitting;
        });
        try {
            if (grown != null) {
                reconciler.change(grown, false, false);
                log.info("Shared cache \"{}\" has grown to {}", standing.name(), Wording.size(grown.capacityBytes()));
            }
            return grown != null;
        } finally {
            accounting.release(id);
            caches.find(id).ifPresent(now -> caches.save(now.withGrowthPending(false)));
        }
    }

    private void growInJob(SharedCache cache) {
        if (sizing.whole(cache).isEmpty()) {
            whileChanging(cache, () -> locks.call(cache.id(), () -> grow(cache.id())));
        } else if (!jobs.hasJobsAside(JOB, cache.name())) {
            jobs.submitAside(JOB, cache.name(), job -> {
                whileChanging(cache, () -> growIfPending(cache.id(), job));
                return null;
            });
        }
    }

    private void whileChanging(SharedCache cache, Runnable work) {
        reconciler.beginChange(cache);
        try {
            work.run();
        } finally {
            reconciler.endChange(cache.id());
        }
    }

    private boolean canGrowNow(@Nullable SharedCacheStatus status) {
        return status != null && status.isWhole() && status.leaving().isEmpty() && licenses.permitsCaching();
    }
}
