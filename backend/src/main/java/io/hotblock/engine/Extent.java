package io.hotblock.engine;

import java.util.List;

/** A range of a virtual disk. */
public record Extent(long offsetBytes, long lengthBytes) {
    public static long totalBytes(List<Extent> extents) {
        return extents.stream().mapToLong(Extent::lengthBytes).sum();
    }

    public long endBytes() {
        return offsetBytes + lengthBytes;
    }
}
