package io.hotblock.caching.shared;

import io.hotblock.caching.defaults.AwaitedCaches;
import io.hotblock.engine.EngineState;
import org.springframework.stereotype.Component;

/** Finishes what was put off for shared caches. A round costs nothing for each virtual disk, unless that waits. */
@Component
public class SharedCacheUpkeep {
    private final Conversions conversions;
    private final SharedCacheGrowth growth;
    private final AwaitedCaches awaited;
    private final SharedCacheMeters meters;

    SharedCacheUpkeep(
            Conversions conversions, SharedCacheGrowth growth, AwaitedCaches awaited, SharedCacheMeters meters) {
        this.conversions = conversions;
        this.growth = growth;
        this.awaited = awaited;
        this.meters = meters;
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        conversions.reconcile();
        growth.reconcile(engineState);
        awaited.reconcile(engineState);
        meters.publish(engineState);
    }
}
