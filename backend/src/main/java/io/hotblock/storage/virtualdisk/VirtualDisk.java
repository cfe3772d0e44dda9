package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.util.Optional;
import java.util.UUID;

/**
 * What is recorded of a virtual disk.
 *
 * <p>It has one of {@code poolId}, {@code adoptedDiskId} and {@code rbd}.
 *
 * @param exportName the name that it was made with, by which hosts know it whatever it is called now
 * @param cache null if it has none
 */
public record VirtualDisk(
        UUID id,
        String name,
        String exportName,
        long sizeBytes,
        UUID poolId,
        UUID adoptedDiskId,
        RbdImage rbd,
        boolean exclusive,
        boolean thin,
        RecordedCache cache,
        Limits limits) {

    public static VirtualDisk inPool(UUID id, String name, long sizeBytes, UUID poolId, boolean thin) {
        return new VirtualDisk(id, name, name, sizeBytes, poolId, null, null, false, thin, null, Limits.NONE);
    }

    static VirtualDisk adopting(UUID id, String name, long sizeBytes, UUID diskId, boolean exclusive) {
        return new VirtualDisk(id, name, name, sizeBytes, null, diskId, null, exclusive, false, null, Limits.NONE);
    }

    /** The engine finds out its size. */
    static VirtualDisk onImage(UUID id, String name, RbdImage image, boolean exclusive) {
        return new VirtualDisk(id, name, name, 0, null, null, image, exclusive, false, null, Limits.NONE);
    }

    /** Whether its cache is set to write-back, and so may be dirty. */
    public boolean writesBack() {
        return cache != null && cache.settings().writesBack();
    }

    public boolean shares(UUID sharedCache) {
        return cache != null && sharedCache.equals(cache.sharedCache());
    }

    VirtualDisk withNames(String newName, String newExportName) {
        return new VirtualDisk(
                id, newName, newExportName, sizeBytes, poolId, adoptedDiskId, rbd, exclusive, thin, cache, limits);
    }

    VirtualDisk withExclusive(boolean newExclusive) {
        return new VirtualDisk(
                id, name, exportName, sizeBytes, poolId, adoptedDiskId, rbd, newExclusive, thin, cache, limits);
    }

    VirtualDisk withPool(UUID newPoolId, boolean newThin) {
        return new VirtualDisk(id, name, exportName, sizeBytes, newPoolId, null, null, false, newThin, cache, limits);
    }

    VirtualDisk with(long newSizeBytes, RecordedCache newCache) {
        return new VirtualDisk(
                id, name, exportName, newSizeBytes, poolId, adoptedDiskId, rbd, exclusive, thin, newCache, limits);
    }

    VirtualDisk withLimits(Limits newLimits) {
        return new VirtualDisk(
                id, name, exportName, sizeBytes, poolId, adoptedDiskId, rbd, exclusive, thin, cache, newLimits);
    }

    /** Whether its id stands in for the name that hosts know, because another virtual disk held that. */
    public boolean awaitsExportName() {
        return exportName.equals(id.toString());
    }

    /** What its pool's labels say of it. Empty outside a pool, and while that is not open. */
    public Optional<VirtualDiskSummary> listingIn(EngineState engineState) {
        return Optional.ofNullable(poolId).map(engineState.pools()::get).flatMap(pool -> pool.listing(id));
    }
}
