package io.hotblock.pool;

import io.hotblock.engine.Label;
import io.hotblock.pool.PoolEvents.PoolCreated;
import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Takes in a pool that exists on its disks already. The caller has the pool's turn. */
@Component
public class ImportedPools {
    private final Pools pools;
    private final PoolKeeper keeper;
    private final ApplicationEventPublisher events;

    ImportedPools(Pools pools, PoolKeeper keeper, ApplicationEventPublisher events) {
        this.pools = pools;
        this.keeper = keeper;
        this.events = events;
    }

    /** The capacity is a little too large until the pool has opened. */
    public void record(Label.Catalog catalog) {
        long capacityBytes =
                catalog.members().stream().mapToLong(Label.Member::dataBytes).sum();
        pools.save(new Pool(catalog.id(), catalog.name(), catalog.raid(), capacityBytes));
    }

    /** If it cannot be opened now, it stays recorded and is tried again like any other. */
    public void open(UUID id) {
        Pool pool = pools.find(id).orElseThrow();
        events.publishEvent(new PoolCreated(id, pool.name()));
        keeper.mend(pool);
        if (!pools.isOpen(id)) {
            throw pools.offline(pool);
        }
    }
}
