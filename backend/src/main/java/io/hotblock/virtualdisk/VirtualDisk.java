package io.hotblock.virtualdisk;

import java.util.UUID;

/**
 * What is recorded of a virtual disk.
 *
 * <p>It has one of {@code poolId}, {@code adoptedDiskId} and {@code rbd}.
 *
 * @param cache null if it has none
 */
public record VirtualDisk(
        UUID id,
        String name,
        long sizeBytes,
        UUID poolId,
        UUID adoptedDiskId,
        RbdImage rbd,
        boolean exclusive,
        RecordedCache cache) {

    /** One on this appliance's own disks. */
    public VirtualDisk(
            UUID id,
            String name,
            long sizeBytes,
            UUID poolId,
            UUID adoptedDiskId,
            boolean exclusive,
            RecordedCache cache) {
        this(id, name, sizeBytes, poolId, adoptedDiskId, null, exclusive, cache);
    }

    /** Whether its cache is set to write-back, and so may be dirty. */
    public boolean writesBack() {
        return cache != null && cache.settings().writesBack();
    }

    public boolean shares(UUID sharedCache) {
        return cache != null && sharedCache.equals(cache.sharedCache());
    }

    VirtualDisk withExclusive(boolean newExclusive) {
        return new VirtualDisk(id, name, sizeBytes, poolId, adoptedDiskId, rbd, newExclusive, cache);
    }

    VirtualDisk with(long newSizeBytes, RecordedCache newCache) {
        return new VirtualDisk(id, name, newSizeBytes, poolId, adoptedDiskId, rbd, exclusive, newCache);
    }
}
