package io.hotblock.caching.cache;

import io.hotblock.engine.Format.Extent;
import java.util.List;

/**
 * Where giving up dirty data brings older data back.
 *
 * @param exact false if the ranges only bound what is lost
 */
record Loss(List<Extent> ranges, long totalBytes, boolean exact) {
    static Loss of(Extent[] ranges, boolean exact) {
        List<Extent> all = List.of(ranges);
        return new Loss(all, all.stream().mapToLong(Extent::lengthBytes).sum(), exact);
    }
}
