package io.hotblock.storage.pool;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.PoolStatus;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * What open pools need from round to round: checks, repairs, scrubs, removals of groups, and the counts that outlast an
 * opening.
 */
@Component
public class PoolMaintenance {
    private final Pools pools;
    private final PoolChecks checks;
    private final AutoRebuild autoRebuild;
    private final Scrubs scrubs;
    private final PoolViews views;
    private final PoolMeters meters;
    private final GroupRemovals removals;
    private final RepairCounts repairs;
    private final Forecasts forecasts;

    PoolMaintenance(
            Pools pools,
            PoolChecks checks,
            AutoRebuild autoRebuild,
            Scrubs scrubs,
            PoolViews views,
            PoolMeters meters,
            GroupRemovals removals,
            RepairCounts repairs,
            Forecasts forecasts) {
        this.pools = pools;
        this.checks = checks;
        this.autoRebuild = autoRebuild;
        this.scrubs = scrubs;
        this.views = views;
        this.meters = meters;
        this.removals = removals;
        this.repairs = repairs;
        this.forecasts = forecasts;
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        List<Pool> all = pools.all();
        meters.publish(all.stream().map(pool -> views.of(pool, engineState)).toList());
        for (Pool pool : all) {
            PoolStatus status = engineState.pools().get(pool.id());
            if (status != null && pools.isOpen(pool.id())) {
                checks.reconcile(status);
                autoRebuild.reconcile(pool, status);
                repairs.note(status);
                forecasts.note(status);
                scrubs.reconcile(status);
                removals.reconcile(status);
            }
        }
    }
}
