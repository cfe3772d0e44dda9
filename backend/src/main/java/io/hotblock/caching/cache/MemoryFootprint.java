package io.hotblock.caching.cache;

import io.hotblock.storage.virtualdisk.RecordedCache;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * The most memory that some caches can take together. The tenants of a shared cache cannot all have their largest share
 * at once: at worst, those with the densest index fill its SSDs.
 */
final class MemoryFootprint {
    /** Parts of an index lag behind a share that shrinks. */
    private static final double SLACK = 1.5;

    private static final long IDLE_TENANT_BYTES = 256 << 10;

    /** Read-ahead buffers and models, which a tenant has only while it is busy. */
    private static final long BUSY_TENANT_BYTES = 40L << 20;

    private static final int BUSY_TENANTS = 16;

    /** The tables of whose each grain is, for both sides of a mirror. */
    private static final double TABLE_DENSITY = 2 * 24.0 / (128 << 10);

    private final ToDoubleFunction<RecordedCache> indexDensity;
    private final ToLongFunction<UUID> sharedCapacityBytes;
    private final Map<UUID, Tenants> bySharedCache = new HashMap<>();
    private long ownBytes;

    /** {@code indexDensity} is the memory that a cache of that kind takes for each further byte that it holds. */
    MemoryFootprint(ToDoubleFunction<RecordedCache> indexDensity, ToLongFunction<UUID> sharedCapacityBytes) {
        this.indexDensity = indexDensity;
        this.sharedCapacityBytes = sharedCapacityBytes;
    }

    long bytes() {
        return ownBytes
                + bySharedCache.values().stream().mapToLong(Tenants::bytes).sum();
    }

    void add(RecordedCache cache) {
        count(cache, 1);
    }

    /** What {@link #add} would add. */
    long addedBytes(RecordedCache cache) {
        long beforeBytes = bytes();
        count(cache, 1);
        long afterBytes = bytes();
        count(cache, -1);
        return afterBytes - beforeBytes;
    }

    private void count(RecordedCache cache, int sign) {
        if (cache.sharedCache() == null) {
            ownBytes += sign * cache.memoryBytes();
        } else {
            bySharedCache
                    .computeIfAbsent(cache.sharedCache(), id -> new Tenants(sharedCapacityBytes.applyAsLong(id)))
                    .count(cache, sign);
        }
    }

    private final class Tenants {
        private final long capacityBytes;

        /** What the tenants of each density can hold, densest first. */
        private final NavigableMap<Double, Long> heldBytes = new TreeMap<>(Comparator.reverseOrder());

        /** What they would take if each had its largest share. */
        private long apartBytes;

        private int count;

        Tenants(long capacityBytes) {
            this.capacityBytes = capacityBytes;
        }

        void count(RecordedCache cache, int sign) {
            long shareBytes = cache.settings().share().mostOf(capacityBytes);
            // The shared cache may have been resized since the record was made.
            long aloneBytes = (long) ((double) cache.memoryBytes() / Math.max(1, cache.capacityBytes()) * shareBytes);
            double density = indexDensity.applyAsDouble(cache);
            heldBytes.merge(density, sign * Math.min(shareBytes, (long) (aloneBytes / density)), Long::sum);
            apartBytes += sign * aloneBytes;
            count += sign;
        }

        long bytes() {
            double leftBytes = SLACK * capacityBytes;
            double indexBytes = 0;
            for (Map.Entry<Double, Long> kind : heldBytes.entrySet()) {
                double takenBytes = Math.min(leftBytes, (double) kind.getValue());
                indexBytes += kind.getKey() * takenBytes;
                leftBytes -= takenBytes;
            }
            long tableBytes = count == 0 ? 0 : (long) (TABLE_DENSITY * capacityBytes);
            return tableBytes
                    + Math.min(
                            apartBytes,
                            (long) indexBytes
                                    + count * IDLE_TENANT_BYTES
                                    + Math.min(count, BUSY_TENANTS) * BUSY_TENANT_BYTES);
        }
    }
}
