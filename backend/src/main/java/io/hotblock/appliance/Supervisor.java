package io.hotblock.appliance;

import io.hotblock.appliance.replication.Runs;
import io.hotblock.caching.cache.CacheJobs;
import io.hotblock.caching.cache.SsdRejoin;
import io.hotblock.caching.shared.SharedCacheReconciler;
import io.hotblock.caching.shared.SharedCacheUpkeep;
import io.hotblock.caching.shared.TenantReconciler;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.hosts.export.ExportCatalog;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.pool.PoolMaintenance;
import io.hotblock.storage.pool.PoolReconciler;
import io.hotblock.storage.snapshot.SnapshotScheduler;
import io.hotblock.storage.virtualdisk.CacheLoadProgress;
import io.hotblock.storage.virtualdisk.LoopBalancer;
import io.hotblock.storage.virtualdisk.PoolLabelSync;
import io.hotblock.storage.virtualdisk.VirtualDiskCleanup;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Once a second, compares what should be open with what is, and starts whatever closes the gap. Restoring at the
 * start is the first such round, so there is one way back from a restart, a crash and a failed disk.
 */
@Component
class Supervisor implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(Supervisor.class);

    /** Before the listeners for hosts. */
    private static final int PHASE = 100;

    private static final Duration START_PATIENCE = Duration.ofSeconds(30);
    private static final Duration CEPH_PATIENCE = Duration.ofSeconds(2);
    private static final Duration START_POLL = Duration.ofMillis(250);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(5);

    private final DiskFinder finder;
    private final PoolReconciler pools;
    private final PoolMaintenance maintenance;
    private final VirtualDiskReconciler virtualDisks;
    private final VirtualDiskCleanup cleanup;
    private final CacheJobs cacheJobs;
    private final SsdRejoin ssdRejoin;
    private final CacheLoadProgress loads;
    private final StateWatch states;
    private final LoopPlacement placement;
    private final BackgroundTasks background;
    private final SharedCacheReconciler sharedCaches;
    private final TenantReconciler tenants;
    private final PoolLabelSync labels;
    private final ExportCatalog exports;
    private final SnapshotScheduler snapshots;
    private final Runs replication;
    private final LoopBalancer balancer;
    private final SharedCacheUpkeep upkeep;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(BackgroundTasks.daemons("supervisor-"));

    private volatile ScheduledFuture<?> rounds;

    Supervisor(
            LoopBalancer balancer,
            DiskFinder finder,
            PoolReconciler pools,
            PoolMaintenance maintenance,
            VirtualDiskReconciler virtualDisks,
            VirtualDiskCleanup cleanup,
            CacheJobs cacheJobs,
            SsdRejoin ssdRejoin,
            CacheLoadProgress loads,
            StateWatch states,
            LoopPlacement placement,
            BackgroundTasks background,
            SharedCacheReconciler sharedCaches,
            TenantReconciler tenants,
            PoolLabelSync labels,
            ExportCatalog exports,
            SnapshotScheduler snapshots,
            Runs replication,
            SharedCacheUpkeep upkeep) {
        this.balancer = balancer;
        this.finder = finder;
        this.pools = pools;
        this.maintenance = maintenance;
        this.virtualDisks = virtualDisks;
        this.cleanup = cleanup;
        this.cacheJobs = cacheJobs;
        this.ssdRejoin = ssdRejoin;
        this.loads = loads;
        this.states = states;
        this.placement = placement;
        this.background = background;
        this.sharedCaches = sharedCaches;
        this.tenants = tenants;
        this.labels = labels;
        this.exports = exports;
        this.snapshots = snapshots;
        this.replication = replication;
        this.upkeep = upkeep;
    }

    @Override
    public void start() {
        reconcile(placement.state());
        awaitRestoring();
        // No host is served until this returns, so a cluster that is away, or a lease, must not hold it up for long.
        if (virtualDisks.admitImages()) {
            background.awaitIdle(CEPH_PATIENCE);
        }
        rounds = timer.scheduleWithFixedDelay(() -> background.start(this, this::round), 1, 1, TimeUnit.SECONDS);
    }

    @Override
    public void stop() {
        rounds.cancel(false);
        timer.shutdown();
        loads.callOff(placement.state());
        background.stop();
        if (!background.awaitIdle(STOP_PATIENCE)) {
            log.warn("Stopping although some disks do not answer.");
        }
    }

    @Override
    public boolean isRunning() {
        return rounds != null && !timer.isShutdown();
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    /** Gives way to SIGTERM, which nothing else attends to until the start has ended. */
    private void awaitRestoring() {
        long deadlineNanos = System.nanoTime() + START_PATIENCE.toNanos();
        while (!background.awaitIdle(START_POLL) && !isSignalled()) {
            if (deadlineNanos - System.nanoTime() <= 0) {
                log.warn("Some disks are slow to answer, or caches still load. What needs them comes online later.");
                return;
            }
            loads.report(placement.state());
        }
    }

    /** The JVM refuses to touch its shutdown hooks once it runs them. */
    private static boolean isSignalled() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }

    void round() {
        EngineState engineState = placement.state();
        reconcile(engineState);
        labels.reconcile(engineState);
        exports.reconcile();
        snapshots.reconcile(engineState);
        replication.reconcile();
        balancer.reconcile();
        maintenance.reconcile(engineState);
        ssdRejoin.reconcile(engineState);
        tenants.reconcile(engineState);
        upkeep.reconcile(engineState);
        loads.report(engineState);
        states.compare(engineState);
    }

    private void reconcile(EngineState engineState) {
        finder.watch();
        sharedCaches.reconcile(engineState);
        pools.reconcile(engineState);
        virtualDisks.reconcile(engineState);
        cleanup.reconcile();
        cacheJobs.reconcile();
    }
}
