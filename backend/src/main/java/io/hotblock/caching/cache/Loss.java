package io.hotblock.caching.cache;

import io.hotblock.engine.Format.Extent;
import io.hotblock.storage.snapshot.Snapshots;
import java.util.List;

/**
 * Where giving up dirty data brings older data back.
 *
 * @param exact false if the ranges only bound what is lost
 * @param snapshots those that were still waiting for dirty data, and may get older data in these ranges too
 * @param clones the virtual disks that began as one of those snapshots, or as a snapshot of such a clone
 */
record Loss(List<Extent> ranges, long totalBytes, boolean exact, List<String> snapshots, List<String> clones) {
    static Loss of(Extent[] ranges, boolean exact, Snapshots.Pending pending) {
        List<Extent> all = List.of(ranges);
        Snapshots.Pending touched = all.isEmpty() ? Snapshots.Pending.NONE : pending;
        return new Loss(
                all, all.stream().mapToLong(Extent::lengthBytes).sum(), exact, touched.snapshots(), touched.clones());
    }
}
