package io.hotblock.pool;

import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Snapshot;
import java.util.List;
import org.springframework.stereotype.Component;

/** What open pools need from round to round: checks, repairs and scrubs. */
@Component
public class PoolCare {
    private final Pools pools;
    private final PoolChecks checks;
    private final Repairs repairs;
    private final Scrubs scrubs;
    private final PoolViews views;
    private final PoolMeters meters;

    PoolCare(Pools pools, PoolChecks checks, Repairs repairs, Scrubs scrubs, PoolViews views, PoolMeters meters) {
        this.pools = pools;
        this.checks = checks;
        this.repairs = repairs;
        this.scrubs = scrubs;
        this.views = views;
        this.meters = meters;
    }

    /** Starts what is needed, and returns at once. */
    public void tend(Snapshot snapshot) {
        List<Pool> all = pools.all();
        meters.publish(all.stream().map(pool -> views.of(pool, snapshot)).toList());
        for (Pool pool : all) {
            PoolStatus status = snapshot.pools().get(pool.id());
            if (status != null && pools.isOpen(pool.id())) {
                checks.tend(status);
                repairs.tend(pool, status);
                scrubs.tend(status);
            }
        }
    }
}
