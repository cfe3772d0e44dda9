package io.hotblock.caching.warming;

import io.hotblock.caching.cache.IoTypes;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Applies the warm-up formula to a virtual disk's own hard disks. */
@Component
public class WarmUpEstimates {
    private final Pools pools;
    private final IoTypes ioTypes;

    WarmUpEstimates(Pools pools, IoTypes ioTypes) {
        this.pools = pools;
        this.ioTypes = ioTypes;
    }

    /** Null if such a cache never fills. */
    public @Nullable Double seconds(VirtualDisk disk, String preset, long cacheBytes, long requestBytes) {
        return seconds(disk, ioTypes.geometry(preset), cacheBytes, requestBytes);
    }

    @Nullable
    public Double seconds(VirtualDisk disk, Geometry geometry, long cacheBytes, long requestBytes) {
        return WarmUp.estimate(
                        Math.min(cacheBytes, disk.sizeBytes()),
                        geometry.populateOnRead(),
                        geometry.populateOnWrite(),
                        WarmUp.TYPICAL_DISK_IOPS,
                        Math.max(geometry.subBlockBytes(), requestBytes),
                        disk.poolId() == null ? 1 : pools.disksOf(disk.poolId()).size())
                .seconds();
    }
}
