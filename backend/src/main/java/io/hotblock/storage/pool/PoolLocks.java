package io.hotblock.storage.pool;

import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.disk.LockedLabels;
import io.hotblock.storage.pool.PoolEvents.PoolDeleting;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Keeps a pool that holds a locked snapshot from being taken apart. It goes by the labels, so it holds where the store
 * does not know of that virtual disk.
 */
@Component
class PoolLocks {
    private final Pools pools;
    private final LockedLabels labels;
    private final LoopPlacement placement;
    private final Clock clock;

    PoolLocks(Pools pools, LockedLabels labels, LoopPlacement placement, Clock clock) {
        this.pools = pools;
        this.labels = labels;
        this.placement = placement;
        this.clock = clock;
    }

    /** Reads the disks, unless the pool is open. */
    Optional<Instant> lockedUntil(UUID pool) {
        PoolStatus status = placement.state().pools().get(pool);
        if (status == null) {
            return labels.lockedUntil(pool, pools.disksOf(pool));
        }
        return status.virtualDisks().stream()
                .map(VirtualDiskSummary::history)
                .filter(history -> history != null && history.lockedUntil() != null)
                .map(history -> Instant.ofEpochMilli(history.lockedUntil()))
                .max(Comparator.naturalOrder())
                .filter(clock.instant()::isBefore);
    }

    @EventListener
    @Order(Ordered.HIGHEST_PRECEDENCE + 1)
    void on(PoolDeleting event) {
        lockedUntil(event.id()).ifPresent(until -> {
            throw Refusal.conflict(
                    Outcome.SNAPSHOT_LOCKED.code(),
                    "Pool \"%s\" holds a snapshot that is locked until %s, and cannot be deleted before then."
                            .formatted(event.name(), Wording.time(until)));
        });
    }
}
