package io.hotblock.cache;

import java.util.List;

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
            return ssdSizesBytes.stream().mapToLong(size -> size / GB).sum();
        }
        int ssds = ssdSizesBytes.size();
        return sizeBytes / ssds / (GB / copies(mirror)) * ssds;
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
