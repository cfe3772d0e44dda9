package io.hotblock.cache;

import io.hotblock.virtualdisk.RecordedCache;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The most memory that the indexes of a set of caches can take at one time. */
final class Footprint {
    /** What a cache takes however small its share: read-ahead buffers, and the smallest table of blocks. */
    private static final long FIXED_BYTES = 40L << 20;

    /** Parts of an index lag behind a share that shrinks. */
    private static final double SLACK = 1.5;

    private Footprint() {}

    static long bytes(List<RecordedCache> caches, ToLongFunction<UUID> sharedCapacityBytes) {
        long ownBytes = caches.stream()
                .filter(cache -> cache.sharedCache() == null)
                .mapToLong(RecordedCache::memoryBytes)
                .sum();
        return ownBytes
                + caches.stream()
                        .filter(cache -> cache.sharedCache() != null)
                        .collect(Collectors.groupingBy(RecordedCache::sharedCache))
                        .entrySet()
                        .stream()
                        .mapToLong(
                                shared -> shared(shared.getValue(), sharedCapacityBytes.applyAsLong(shared.getKey())))
                        .sum();
    }

    /** They cannot all have their largest share at once. At worst, those with the densest index fill the SSDs. */
    private static long shared(List<RecordedCache> tenants, long capacityBytes) {
        long leftBytes = (long) (SLACK * capacityBytes);
        long totalBytes = 0;
        for (RecordedCache tenant : tenants.stream()
                .sorted(Comparator.comparingDouble(Footprint::density).reversed())
                .toList()) {
            long mostBytes = tenant.settings().share().mostOf(capacityBytes);
            long shareBytes = Math.min(mostBytes, leftBytes);
            leftBytes -= shareBytes;
            totalBytes += (long) Math.min(density(tenant) * mostBytes, density(tenant) * shareBytes + FIXED_BYTES);
        }
        return totalBytes;
    }

    private static double density(RecordedCache cache) {
        return (double) cache.memoryBytes() / Math.max(1, cache.capacityBytes());
    }
}
