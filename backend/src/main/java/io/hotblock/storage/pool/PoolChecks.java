package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskFinder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Has the engine read a page of each member, so that it notices a dead disk, or a recovered one, with no host's help. */
@Component
class PoolChecks {
    private static final Logger log = LoggerFactory.getLogger(PoolChecks.class);
    private static final Duration INTERVAL = Duration.ofSeconds(30);
    private static final Duration OFFLINE_INTERVAL = Duration.ofSeconds(3);

    private final Pools pools;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final BackgroundTasks background;
    private final Map<UUID, Checked> latest = new ConcurrentHashMap<>();

    private record Check(UUID pool) {}

    private record Checked(long atNanos, List<String> arrivals) {}

    PoolChecks(Pools pools, DiskFinder finder, LoopPlacement placement, BackgroundTasks background) {
        this.pools = pools;
        this.finder = finder;
        this.placement = placement;
        this.background = background;
    }

    /** Starts a check if one is due, or a member has come or gone, and returns at once. */
    void reconcile(PoolStatus status) {
        UUID id = status.id();
        latest.keySet().removeIf(pool -> pools.find(pool).isEmpty());
        var now = new Checked(System.nanoTime(), finder.arrivals(pools.disksOf(id)));
        Checked last = latest.computeIfAbsent(id, unused -> now);
        Duration interval = status.state() == Health.OFFLINE ? OFFLINE_INTERVAL : INTERVAL;
        // A member may have left before the first round.
        boolean leftUnchecked = last.equals(now) && now.arrivals().contains("");
        if (leftUnchecked
                || now.atNanos() - last.atNanos() >= interval.toNanos()
                || !now.arrivals().equals(last.arrivals())) {
            background.start(new Check(id), () -> {
                latest.put(id, now);
                check(id);
            });
        }
    }

    /** A group whose disks have all been replaced by larger ones grows. */
    void check(UUID id) {
        try {
            placement.loopOf(id).control(new Command.CheckPool(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("The check of pool {} failed, which its status shows: {}", id, refusal.detail());
        }
    }
}
