package io.hotblock.caching.defaults;

import io.hotblock.caching.cache.CacheEvents;
import io.hotblock.caching.cache.CacheRules;
import io.hotblock.caching.cache.CacheService;
import io.hotblock.caching.license.Licenses;
import io.hotblock.caching.shared.SharedCacheReconciler;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Problem;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.FirstCaches;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.sql.ResultSet;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Gives new virtual disks their pool's default cache. What a virtual disk is owed is recorded before it is made, and
 * until it has had a cache, so neither a crash nor a shared cache that is away leaves it without for good.
 *
 * <p>A promise that cannot be kept, such as a minimum share, refuses the virtual disk. A licence that has ended and a
 * shared cache that is offline never do: it is made, and waits.
 */
@Component
public class AwaitedCaches implements FirstCaches {
    private static final ThreadFactory THREADS = BackgroundTasks.daemons("first-cache-");
    private static final String UNDER_WAY = "It is about to be cached.";

    /** Each attempt is a job, and failed ones must not crowd the others out of the list. */
    private static final Duration AFTER_FAILED_JOB = Duration.ofMinutes(10);

    private final ConfigTables tables;
    private final PoolDefaults defaults;
    private final VirtualDisks virtualDisks;
    private final SharedCaches sharedCaches;
    private final CacheService caches;
    private final Licenses licenses;
    private final LoopPlacement placement;
    private final Jobs jobs;
    private final BackgroundTasks background;
    private final Clock clock;
    private final SharedCacheReconciler reconciler;

    private final Map<UUID, UUID> poolsByVirtualDisk = new ConcurrentHashMap<>();
    private final Set<UUID> beingMade = ConcurrentHashMap.newKeySet();
    private final Map<UUID, Setback> setbacksByPool = new ConcurrentHashMap<>();

    private record Setback(String reason, Instant retryAt) {}

    private record CatchUp(UUID pool) {}

    AwaitedCaches(
            ConfigTables tables,
            PoolDefaults defaults,
            VirtualDisks virtualDisks,
            SharedCaches sharedCaches,
            CacheService caches,
            Licenses licenses,
            LoopPlacement placement,
            Jobs jobs,
            BackgroundTasks background,
            Clock clock,
            SharedCacheReconciler reconciler) {
        this.tables = tables;
        this.defaults = defaults;
        this.virtualDisks = virtualDisks;
        this.sharedCaches = sharedCaches;
        this.caches = caches;
        this.licenses = licenses;
        this.placement = placement;
        this.jobs = jobs;
        this.background = background;
        this.clock = clock;
        tables.read("select * from awaited_cache").query((ResultSet row) -> {
            poolsByVirtualDisk.put(row.getObject("virtual_disk_id", UUID.class), row.getObject("pool_id", UUID.class));
        });
        this.reconciler = reconciler;
    }

    @Override
    public void makeCached(VirtualDisk disk, Runnable make) {
        CacheRequest request = defaults.requestOf(disk.poolId()).orElse(null);
        if (request == null) {
            make.run();
            return;
        }
        Optional<String> obstacle = obstacle(disk.poolId(), placement.state());
        if (obstacle.isEmpty()) {
            check(disk, request);
        }
        beingMade.add(disk.id());
        try {
            tables.write(jdbc -> jdbc.sql("insert into awaited_cache values (?, ?)")
                    .params(disk.id(), disk.poolId())
                    .update());
            poolsByVirtualDisk.put(disk.id(), disk.poolId());
            make.run();
            if (obstacle.isPresent()) {
                putOff(disk.poolId(), obstacle.get(), Duration.ZERO);
            } else {
                // A job from the request's thread would stand for the whole request in the audit log.
                CompletableFuture.runAsync(
                                () -> give(disk),
                                task -> THREADS.newThread(task).start())
                        .join();
            }
        } finally {
            beingMade.remove(disk.id());
            forgetIfSettled(disk.id());
        }
    }

    @Override
    public @Nullable String whyAwaited(UUID virtualDisk) {
        return Optional.ofNullable(poolsByVirtualDisk.get(virtualDisk))
                .filter(pool -> isOwed(virtualDisk))
                .map(pool -> beingMade.contains(virtualDisk)
                        ? UNDER_WAY
                        : setback(pool).orElse(UNDER_WAY))
                .orElse(null);
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        Set<UUID> pools = Set.copyOf(poolsByVirtualDisk.values());
        setbacksByPool.keySet().retainAll(pools);
        for (UUID pool : pools) {
            if (waitingIn(pool).isEmpty()) {
                continue;
            }
            Optional<String> obstacle = obstacle(pool, engineState);
            Setback last = setbacksByPool.get(pool);
            if (obstacle.isPresent()) {
                putOff(pool, obstacle.get(), Duration.ZERO);
            } else if (last == null || !clock.instant().isBefore(last.retryAt())) {
                background.retry(new CatchUp(pool), () -> catchUp(pool));
            }
        }
    }

    Optional<String> whyUnavailable(UUID pool, EngineState engineState) {
        return obstacle(pool, engineState).or(() -> setback(pool).filter(reason -> countIn(pool) > 0));
    }

    int countIn(UUID pool) {
        return (int) waitingIn(pool).stream().filter(this::isOwed).count();
    }

    /** The pool's default has changed, and with it the chances of those that wait. */
    void hurry(UUID pool) {
        setbacksByPool.remove(pool);
        background.hurry(new CatchUp(pool));
    }

    void callOff(UUID pool) {
        waitingIn(pool).forEach(this::forget);
    }

    /** A start waits for this, so hosts find a virtual disk cached that a crash had left without. */
    @EventListener
    void on(VirtualDiskOpened event) {
        UUID pool = poolsByVirtualDisk.get(event.id());
        if (pool != null && !beingMade.contains(event.id())) {
            background.start(new CatchUp(pool), () -> catchUp(pool));
        }
    }

    @EventListener
    void on(CacheEvents.CacheAdded event) {
        forget(event.id());
    }

    @EventListener
    void on(VirtualDiskDeleted event) {
        forget(event.id());
    }

    private void check(VirtualDisk disk, CacheRequest request) {
        try {
            caches.checkFirst(disk, request);
        } catch (Refusal refusal) {
            throw Refusal.conflict(
                            refusal.code(),
                            "It cannot have its pool's default cache, so it was not made. " + refusal.detail())
                    .hint("Send \"skipDefaultCache\": true to make it without a cache.");
        }
    }

    /** What stops one virtual disk would stop the next, so that ends the attempt. */
    private void catchUp(UUID pool) {
        waitingIn(pool).forEach(this::forgetIfSettled);
        // At a start, the virtual disk may be open first.
        defaults.of(pool).ifPresent(settings -> reconciler.gather(settings.sharedCache()));
        if (obstacle(pool, placement.state()).isPresent()) {
            return;
        }
        for (UUID id : waitingIn(pool)) {
            Optional<VirtualDisk> disk = virtualDisks.find(id).filter(found -> virtualDisks.isOpen(id));
            if (disk.isPresent() && !give(disk.get())) {
                return;
            }
        }
        setbacksByPool.remove(pool);
    }

    /** Returns false if it has to be tried again. */
    private boolean give(VirtualDisk disk) {
        UUID pool = disk.poolId();
        try {
            Optional<Job> ended = defaults.requestOf(pool)
                    .filter(request -> poolsByVirtualDisk.containsKey(disk.id()))
                    .flatMap(request -> caches.setFirst(disk.id(), request))
                    .map(job -> jobs.await(job.id()));
            if (ended.isEmpty() || ended.get().state() == Job.State.SUCCEEDED) {
                return true;
            }
            Problem error = ended.get().error();
            putOff(
                    pool,
                    error == null ? "The job that was to cache it did not finish." : error.detail(),
                    AFTER_FAILED_JOB);
        } catch (Refusal refusal) {
            putOff(pool, refusal.detail(), Duration.ZERO);
        }
        return false;
    }

    /** What keeps every virtual disk of the pool from its default cache, and may pass. */
    private Optional<String> obstacle(UUID pool, EngineState engineState) {
        return defaults.of(pool).map(CacheSettings::sharedCache).map(id -> {
            if (!licenses.permitsCaching()) {
                return CacheRules.licenseRequired().detail();
            }
            SharedCacheStatus status = engineState.sharedCaches().get(id);
            return status == null || status.state() == Health.OFFLINE
                    ? "Shared cache \"%s\" is offline.".formatted(sharedCaches.nameOf(id))
                    : null;
        });
    }

    private void putOff(UUID pool, String reason, Duration delay) {
        setbacksByPool.put(pool, new Setback(reason, clock.instant().plus(delay)));
    }

    private Optional<String> setback(UUID pool) {
        return Optional.ofNullable(setbacksByPool.get(pool)).map(Setback::reason);
    }

    private List<UUID> waitingIn(UUID pool) {
        return poolsByVirtualDisk.entrySet().stream()
                .filter(entry -> entry.getValue().equals(pool) && !beingMade.contains(entry.getKey()))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** It is owed nothing once it has a cache, is gone or has moved, or its pool has no default. */
    private boolean isOwed(UUID id) {
        UUID pool = poolsByVirtualDisk.get(id);
        return pool != null
                && defaults.of(pool).isPresent()
                && virtualDisks
                        .find(id)
                        .filter(disk -> pool.equals(disk.poolId()) && disk.cache() == null)
                        .isPresent();
    }

    private void forgetIfSettled(UUID id) {
        if (!isOwed(id)) {
            forget(id);
        }
    }

    private void forget(UUID id) {
        if (poolsByVirtualDisk.containsKey(id)) {
            tables.write(jdbc -> jdbc.sql("delete from awaited_cache where virtual_disk_id = ?")
                    .param(id)
                    .update());
            poolsByVirtualDisk.remove(id);
        }
    }
}
