package io.hotblock.cache;

import io.hotblock.engine.Reply.LostRange;
import java.util.List;

/**
 * Where giving up dirty data brings older data back.
 *
 * @param exact false if the ranges only bound what is lost
 */
record Loss(List<LostRange> ranges, long totalBytes, boolean exact) {
    static Loss of(LostRange[] ranges, boolean exact) {
        List<LostRange> all = List.of(ranges);
        return new Loss(all, all.stream().mapToLong(LostRange::lengthBytes).sum(), exact);
    }
}
