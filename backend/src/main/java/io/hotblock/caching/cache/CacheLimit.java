package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.platform.problem.Refusal;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The limits on SSD cache in the system, and on pins. Each SSD counts by the space that it gives, rounded down to whole decimal
 * GB, so that five "480 GB" drives, each a little larger than its name, fit exactly.
 */
public final class CacheLimit {
    public static final int MAX_SSDS = 8;
    public static final int MAX_PINS = 64;
    public static final long GB = 1_000_000_000L;
    public static final long LIMIT_GB = 2400;

    private static final long MIB = 1 << 20;

    private CacheLimit() {}

    /** {@code sizeBytes} is null for a cache that takes its SSDs whole. */
    public static long countedGb(List<Long> ssdSizesBytes, Long sizeBytes, boolean mirror) {
        if (sizeBytes == null || ssdSizesBytes.isEmpty()) {
            return givenBytes(ssdSizesBytes, mirror).map(size -> size / GB).sum();
        }
        int ssds = ssdSizesBytes.size();
        return sizeBytes / ssds / (GB / copies(mirror)) * ssds;
    }

    public static long countedGb(SharedCache cache) {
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

    /** The size at which the SSDs give whole GB each, and no more than {@code roomGb} together. */
    public static long sizeWithinBytes(long roomGb, int ssds, boolean mirror) {
        return Math.max(0, roomGb) / ssds * GB * (ssds / copies(mirror));
    }

    private static int copies(boolean mirror) {
        return mirror ? 2 : 1;
    }

    public static Refusal pinsExceeded(long pinnedBytes, long limitBytes) {
        String detail = "The pinned ranges take %d bytes in whole blocks, and such a cache can pin at most %d bytes: "
                + "90%% of its capacity, less any dirty limit. Pin less, or choose a larger cache.";
        return Refusal.conflict("pin-limit-exceeded", detail.formatted(pinnedBytes, limitBytes))
                .with("pinnedBytes", pinnedBytes)
                .with("limitBytes", limitBytes);
    }
}
