package io.hotblock.system;

import io.hotblock.cache.CacheWork;
import io.hotblock.cache.Rejoining;
import io.hotblock.cache.Tenants;
import io.hotblock.disk.DiskFinder;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Snapshot;
import io.hotblock.pool.PoolCare;
import io.hotblock.pool.PoolKeeper;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.upkeep.Chores;
import io.hotblock.virtualdisk.Leftovers;
import io.hotblock.virtualdisk.Loads;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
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
    private final PoolKeeper pools;
    private final PoolCare poolCare;
    private final VirtualDiskKeeper virtualDisks;
    private final Leftovers leftovers;
    private final CacheWork caches;
    private final Rejoining rejoining;
    private final Loads loads;
    private final StateWatch states;
    private final Placement placement;
    private final Chores chores;
    private final SharedCacheKeeper sharedCaches;
    private final Tenants tenants;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Chores.daemons("supervisor-"));

    private volatile ScheduledFuture<?> rounds;

    Supervisor(
            DiskFinder finder,
            PoolKeeper pools,
            PoolCare poolCare,
            VirtualDiskKeeper virtualDisks,
            Leftovers leftovers,
            CacheWork caches,
            Rejoining rejoining,
            Loads loads,
            StateWatch states,
            Placement placement,
            Chores chores,
            SharedCacheKeeper sharedCaches,
            Tenants tenants) {
        this.finder = finder;
        this.pools = pools;
        this.poolCare = poolCare;
        this.virtualDisks = virtualDisks;
        this.leftovers = leftovers;
        this.caches = caches;
        this.rejoining = rejoining;
        this.loads = loads;
        this.states = states;
        this.placement = placement;
        this.chores = chores;
        this.sharedCaches = sharedCaches;
        this.tenants = tenants;
    }

    @Override
    public void start() {
        tend(placement.snapshot());
        awaitRestoring();
        // No host is served until this returns, so a cluster that is away, or a lease, must not hold it up for long.
        if (virtualDisks.admitImages()) {
            chores.awaitIdle(CEPH_PATIENCE);
        }
        rounds = timer.scheduleWithFixedDelay(() -> chores.start(this, this::round), 1, 1, TimeUnit.SECONDS);
    }

    @Override
    public void stop() {
        rounds.cancel(false);
        timer.shutdown();
        loads.callOff(placement.snapshot());
        chores.stop();
        if (!chores.awaitIdle(STOP_PATIENCE)) {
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
        while (!chores.awaitIdle(START_POLL) && !isSignalled()) {
            if (deadlineNanos - System.nanoTime() <= 0) {
                log.warn("Some disks are slow to answer, or caches still load. What needs them comes online later.");
                return;
            }
            loads.report(placement.snapshot());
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
        Snapshot snapshot = placement.snapshot();
        tend(snapshot);
        poolCare.tend(snapshot);
        rejoining.tend(snapshot);
        tenants.tend(snapshot);
        loads.report(snapshot);
        states.compare(snapshot);
    }

    private void tend(Snapshot snapshot) {
        finder.watch();
        sharedCaches.tend(snapshot);
        pools.tend(snapshot);
        virtualDisks.tend(snapshot);
        leftovers.tend();
        caches.tend();
    }
}
