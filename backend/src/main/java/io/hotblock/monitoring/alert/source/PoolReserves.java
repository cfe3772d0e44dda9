package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Alerts;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.GlobalSpares;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolEvents.DiskReplaced;
import io.hotblock.storage.pool.PoolEvents.PoolChanged;
import io.hotblock.storage.pool.PoolEvents.PoolDeleted;
import io.hotblock.storage.pool.PoolView;
import io.hotblock.storage.pool.PoolViews;
import io.hotblock.storage.pool.Pools;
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

    private final LoopPlacement placement;
    private final Pools pools;
    private final PoolViews views;
    private final Disks disks;
    private final Alerts alerts;
    private final GlobalSpares globalSpares;

    /**
     * Whether a pool has taken a spare since an admin last changed it. One that never had any does not lack one. For
     * what happened before the start, the alert itself is the record.
     */
    private final Map<UUID, Boolean> tookSpare = new ConcurrentHashMap<>();

    PoolReserves(
            LoopPlacement placement,
            Pools pools,
            PoolViews views,
            Disks disks,
            Alerts alerts,
            GlobalSpares globalSpares) {
        this.placement = placement;
        this.pools = pools;
        this.views = views;
        this.disks = disks;
        this.alerts = alerts;
        this.globalSpares = globalSpares;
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
    public List<Finding> findings() {
        EngineState engineState = placement.recentState();
        List<Finding> found = new ArrayList<>();
        for (Pool pool : pools.all()) {
            PoolView view = views.of(pool, engineState);
            Subject subject = Subject.of(Subject.Type.POOL, pool.id(), pool.name());
            if (view.spares().isEmpty()
                    && globalSpares.all().isEmpty()
                    && tookSpare.getOrDefault(pool.id(), active(pool, NO_SPARE).isPresent())) {
                found.add(new Finding(
                        NO_SPARE,
                        Severity.WARNING,
                        subject,
                        "Pool \"%s\" has used its last spare, so the next failed disk will wait for you."
                                .formatted(pool.name()),
                        "Give it another spare. To do without, save the pool's spares as they are."));
            }
            if (view.freeBytes() == null) {
                PoolSpace.KINDS.forEach(kind -> active(pool, kind).ifPresent(found::add));
            } else {
                found.addAll(PoolSpace.of(view));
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
