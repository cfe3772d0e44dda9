package io.hotblock.caching.warming;

import org.jspecify.annotations.Nullable;

/** How long hosts must keep the hard disks busy to fill a cache. {@code seconds} is null if it never fills. */
public record WarmUp(@Nullable Double seconds) {
    /** Random reads a second of a 7,200 rpm disk with a queue. */
    static final int TYPICAL_DISK_IOPS = 150;

    /** Reads fill the cache; with their threshold at 0, writes do. */
    public static WarmUp estimate(
            long cacheBytes, int onRead, int onWrite, double diskIops, long missBytes, int disks) {
        int threshold = onRead > 0 ? onRead : onWrite;
        return new WarmUp(threshold == 0 ? null : (double) cacheBytes * threshold / (diskIops * missBytes * disks));
    }
}
