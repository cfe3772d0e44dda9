package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopLoads;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.virtualdisk.Rebalancing.Demand;
import io.hotblock.storage.virtualdisk.Rebalancing.Option;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Hands a virtual disk from a loop that stays saturated to one that has room. While no loop is overloaded, it looks at no
 * virtual disk. It counts time in the supervisor's rounds, of about a second.
 */
@Component
public class LoopBalancer {
    private static final Logger log = LoggerFactory.getLogger(LoopBalancer.class);

    private static final int ROUNDS_TO_BEAR = 3;

    /** After an attempt on a virtual disk, whatever came of it. */
    private static final Duration REST = Duration.ofMinutes(1);

    /** About how fast a cache's index loads. */
    private static final double ENTRIES_A_SECOND = 4e6;

    /** A cache that takes longer to load waits for a longer overload. */
    private static final int ROUNDS_FOR_A_SECOND_OF_LOADING = 30;

    /** Hosts wait while dirty entries load. */
    private static final double LONGEST_PAUSE_SECONDS = 1;

    private static final int MOST_OPTIONS_A_ROUND = 16;

    private final List<EngineLoop> all;
    private final LoopLoads loads;
    private final LoopPlacement placement;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskLoops loops;
    private final VirtualDiskReconciler reconciler;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final BackgroundTasks background;

    private final int[] overloadedRounds;
    private final Map<UUID, Long> restsUntilNanos = new HashMap<>();
    private Map<UUID, Long> workBefore = Map.of();
    private volatile boolean hasOverload;

    LoopBalancer(
            Engine engine,
            LoopLoads loads,
            LoopPlacement placement,
            VirtualDisks virtualDisks,
            VirtualDiskLoops loops,
            VirtualDiskReconciler reconciler,
            Jobs jobs,
            ObjectLocks locks,
            BackgroundTasks background) {
        all = engine.loops();
        this.loads = loads;
        this.placement = placement;
        this.virtualDisks = virtualDisks;
        this.loops = loops;
        this.reconciler = reconciler;
        this.jobs = jobs;
        this.locks = locks;
        this.background = background;
        overloadedRounds = new int[all.size()];
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile() {
        List<Double> shares = loads.busyShares();
        if (hasOverload || IntStream.range(0, all.size()).anyMatch(loop -> Rebalancing.isOverloaded(loop, shares))) {
            background.start(this, () -> balance(shares));
        }
    }

    /** One round, in which the loops were that busy. It hands over one virtual disk at most. */
    synchronized void balance(List<Double> shares) {
        Arrays.setAll(
                overloadedRounds, loop -> Rebalancing.isOverloaded(loop, shares) ? overloadedRounds[loop] + 1 : 0);
        hasOverload = Arrays.stream(overloadedRounds).anyMatch(rounds -> rounds > 0);
        restsUntilNanos.values().removeIf(until -> until - System.nanoTime() < 0);
        List<Demand> demands = measure();
        for (int loop = 0; loop < all.size(); loop++) {
            if (overloadedRounds[loop] >= ROUNDS_TO_BEAR && relieve(loop, shares, demands)) {
                Arrays.fill(overloadedRounds, 0);
            }
        }
    }

    /** What the virtual disks have asked for since the last round. */
    private List<Demand> measure() {
        Map<UUID, Long> work = new HashMap<>();
        List<Demand> demands = new ArrayList<>();
        loops.bindings().forEach((id, binding) -> {
            long now = binding.work();
            long lately = now - workBefore.getOrDefault(id, now);
            work.put(id, now);
            virtualDisks.find(id).filter(disk -> lately > 0).ifPresent(disk -> {
                boolean passes = disk.poolId() != null && disk.cache() == null;
                Integer passesTo = passes ? placement.loopOf(disk.poolId()).index() : null;
                demands.add(new Demand(id, binding.loop().index(), lately, passesTo));
            });
        });
        workBefore = work;
        return demands;
    }

    /** Returns whether it has made an attempt. */
    private boolean relieve(int loop, List<Double> shares, List<Demand> demands) {
        List<Option> options = Rebalancing.optionsFor(loop, shares, demands)
                .filter(option -> !restsUntilNanos.containsKey(option.id()))
                .limit(MOST_OPTIONS_A_ROUND)
                .toList();
        for (Option option : options) {
            VirtualDisk disk = virtualDisks.find(option.id()).orElse(null);
            if (disk != null && isFree(disk) && isWorthLoading(disk, overloadedRounds[loop])) {
                restsUntilNanos.put(disk.id(), System.nanoTime() + REST.toNanos());
                if (reconciler.handOver(disk, all.get(option.to()))) {
                    log.info(
                            "Virtual disk \"{}\" went from engine loop {}, which was {}% busy, to loop {}.",
                            disk.name(), loop, Math.round(100 * shares.get(loop)), option.to());
                }
                return true;
            }
        }
        return false;
    }

    /** The requests of one with limits may take long to end. */
    private boolean isFree(VirtualDisk disk) {
        return disk.poolId() != null
                && disk.limits().equals(Limits.NONE)
                && !locks.isTaken(disk.id())
                && !jobs.hasJobsInAnyLane(disk.name());
    }

    private boolean isWorthLoading(VirtualDisk disk, int rounds) {
        VirtualDiskStatus status =
                virtualDisks.status(disk.id(), placement.recentState()).orElse(null);
        if (status == null || status.cache() == null) {
            return status != null;
        }
        double bytesASecond = ENTRIES_A_SECOND * status.cache().geometry().subBlockBytes();
        Statistics now = loops.of(disk).control(new Command.Statistics(disk.id()), Statistics.class);
        return status.cache().dirtyBytes() / bytesASecond <= LONGEST_PAUSE_SECONDS
                && now.cachedBytes() / bytesASecond * ROUNDS_FOR_A_SECOND_OF_LOADING <= rounds;
    }
}
