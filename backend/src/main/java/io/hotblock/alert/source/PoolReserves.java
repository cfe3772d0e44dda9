package io.hotblock.alert.source;

import io.hotblock.alert.AlertSource;
import io.hotblock.alert.Alerts;
import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Snapshot;
import io.hotblock.pool.Pool;
import io.hotblock.pool.PoolEvents.DiskReplaced;
import io.hotblock.pool.PoolEvents.PoolChanged;
import io.hotblock.pool.PoolEvents.PoolDeleted;
import io.hotblock.pool.PoolView;
import io.hotblock.pool.PoolViews;
import io.hotblock.pool.Pools;
import io.hotblock.wording.Wording;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Pools that have run out of spares or of space. */
@Component
class PoolReserves implements AlertSource {
    private static final String NO_SPARE = "pool-no-spare";
    private static final String FULL = "pool-full";
    private static final int LEAST_FREE_PERCENT = 5;

    private final Placement placement;
    private final Pools pools;
    private final PoolViews views;
    private final Disks disks;
    private final Alerts alerts;

    /**
     * Whether a pool has taken a spare since an admin last changed it. One that never had any does not lack one. For
     * what happened before the start, the alert itself is the record.
     */
    private final Map<UUID, Boolean> tookSpare = new ConcurrentHashMap<>();

    PoolReserves(Placement placement, Pools pools, PoolViews views, Disks disks, Alerts alerts) {
        this.placement = placement;
        this.pools = pools;
        this.views = views;
        this.disks = disks;
        this.alerts = alerts;
    }

    @EventListener
    void on(DiskReplaced event) {
        boolean isSpare = disks.find(event.replacement())
                .map(Disk::use)
                .filter(use -> use.role() == DiskUse.Role.SPARE)
                .isPresent();
        if (isSpare || (event.byItself() && !event.old().equals(event.replacement()))) {
            tookSpare.put(event.id(), true);
        }
    }

    @EventListener
    void on(PoolChanged event) {
        tookSpare.put(event.id(), false);
    }

    @EventListener
    void on(PoolDeleted event) {
        tookSpare.remove(event.id());
    }

    @Override
    public Duration warmUp() {
        return Duration.ZERO;
    }

    @Override
    public List<Finding> findings() {
        Snapshot snapshot = placement.recentSnapshot();
        List<Finding> found = new ArrayList<>();
        for (Pool pool : pools.all()) {
            PoolView view = views.of(pool, snapshot);
            Subject subject = Subject.of(Subject.Type.POOL, pool.id(), pool.name());
            if (view.spares().isEmpty()
                    && tookSpare.getOrDefault(pool.id(), active(pool, NO_SPARE).isPresent())) {
                found.add(new Finding(
                        NO_SPARE,
                        Severity.WARNING,
                        subject,
                        "Pool \"%s\" has used its last spare, so the next failed disk will wait for you."
                                .formatted(pool.name()),
                        "Give it another spare. To do without, save the pool's spares as they are."));
            }
            Long freeBytes = view.freeBytes();
            if (freeBytes == null) {
                active(pool, FULL).ifPresent(found::add);
            } else if (freeBytes < view.capacityBytes() / 100 * LEAST_FREE_PERCENT) {
                found.add(new Finding(
                        FULL,
                        Severity.WARNING,
                        subject,
                        "Pool \"%s\" is full: %s of %s is free. Its virtual disks have their space, and hosts are not affected."
                                .formatted(pool.name(), Wording.size(freeBytes), Wording.size(view.capacityBytes())),
                        "To add or grow a virtual disk, delete another or make a new pool."));
            }
        }
        return found;
    }

    private Optional<Finding> active(Pool pool, String kind) {
        return alerts.activeOf(this).stream()
                .filter(finding -> finding.kind().equals(kind)
                        && pool.id().equals(finding.subject().id()))
                .findAny();
    }
}
