package io.hotblock.cache;

import io.hotblock.sharedcache.SharedCache;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The limit on all SSD cache in the system. Each SSD counts by the space that it gives, rounded down to whole decimal
 * GB, so that five "480 GB" drives, each a little larger than its name, fit exactly.
 */
final class CacheLimit {
    static final int MAX_SSDS = 8;
    static final long GB = 1_000_000_000L;
    static final long LIMIT_GB = 2400;

    private static final long MIB = 1 << 20;

    private CacheLimit() {}

    /** {@code sizeBytes} is null for a cache that takes its SSDs whole. */
    static long countedGb(List<Long> ssdSizesBytes, Long sizeBytes, boolean mirror) {
        if (sizeBytes == null || ssdSizesBytes.isEmpty()) {
            return givenBytes(ssdSizesBytes, mirror).map(size -> size / GB).sum();
        }
        int ssds = ssdSizesBytes.size();
        return sizeBytes / ssds / (GB / copies(mirror)) * ssds;
    }

    static long countedGb(SharedCache cache) {
        return cache.countedBytesPerSsd() / GB * cache.disks().size();
    }

    /** A request may name any size, so this stops short of overflowing. */
    static long bytes(long gb) {
        return Math.min(gb, Long.MAX_VALUE / GB) * GB;
    }

    /** The space that a cache has for one copy of its data, with its metadata. */
    static long usableBytes(List<Long> ssdSizesBytes, Long sizeBytes, boolean mirror) {
        return sizeBytes != null ? sizeBytes : givenBytes(ssdSizesBytes, mirror).sum() / copies(mirror);
    }

    /** A mirror pairs SSDs of like size, and each side gives as much as the smaller. */
    private static LongStream givenBytes(List<Long> ssdSizesBytes, boolean mirror) {
        List<Long> sorted = ssdSizesBytes.stream().sorted().toList();
        return IntStream.range(0, sorted.size()).mapToLong(place -> sorted.get(place - place % copies(mirror)));
    }

    /** The largest {@code sizeBytes}, in whole MiB, that counts as no more than {@code roomGb}. */
    static long largestSizeBytes(long roomGb, int ssds, boolean mirror) {
        long largestShareBytes = (Math.max(0, roomGb) / ssds + 1) * GB - 1;
        return largestShareBytes / copies(mirror) * ssds / MIB * MIB;
    }

    private static int copies(boolean mirror) {
        return mirror ? 2 : 1;
    }
}
