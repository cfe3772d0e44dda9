package io.hotblock.virtualdisk;

import java.util.UUID;

/**
 * What is recorded of a virtual disk.
 *
 * @param poolId null if it is adopted
 * @param adoptedDiskId null if it is carved from a pool
 * @param cache null if it has none
 */
public record VirtualDisk(
        UUID id, String name, long sizeBytes, UUID poolId, UUID adoptedDiskId, boolean exclusive, RecordedCache cache) {

    /** Whether its cache is set to write-back, and so may be dirty. */
    public boolean writesBack() {
        return cache != null && cache.settings().writesBack();
    }

    VirtualDisk withExclusive(boolean newExclusive) {
        return new VirtualDisk(id, name, sizeBytes, poolId, adoptedDiskId, newExclusive, cache);
    }

    VirtualDisk with(long newSizeBytes, RecordedCache newCache) {
        return new VirtualDisk(id, name, newSizeBytes, poolId, adoptedDiskId, exclusive, newCache);
    }
}
