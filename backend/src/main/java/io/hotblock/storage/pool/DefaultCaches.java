package io.hotblock.storage.pool;

import io.hotblock.engine.EngineState;
import io.hotblock.storage.virtualdisk.CacheRequest;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The caches that pools give their new virtual disks. Caching is built on this module, so it knows them only thus. */
public interface DefaultCaches {
    /** Null if the pool has none. */
    @Nullable
    CacheRequest of(UUID pool);

    /** Why the pool's new virtual disks have to wait for their cache; null if they need not. Never blocks. */
    @Nullable
    String whyUnavailable(UUID pool, EngineState engineState);

    /** How many virtual disks do wait. */
    int awaitedBy(UUID pool);

    /** Refuses what a new virtual disk could not have just now. */
    void check(Pool pool, CacheRequest request);

    /** After {@link #check}. Null removes it. */
    void set(Pool pool, @Nullable CacheRequest request);
}
