package io.hotblock.disk;

import java.util.List;

/**
 * What is at a path now, as far as that can be told without reading it.
 *
 * @param place where its bytes are, outermost first, whatever path leads there: a partition's place is its parent's
 *     and one step more, and a loop device's is its file's
 * @param arrival differs when another device takes over the path, or this one leaves and returns
 * @param held mounted, or part of something that the kernel has built on it
 */
record Device(
        String path,
        long sizeBytes,
        Media media,
        Disk.Hardware hardware,
        List<String> place,
        String arrival,
        boolean held) {

    boolean overlaps(Device other) {
        int shared = Math.min(place.size(), other.place.size());
        return place.subList(0, shared).equals(other.place.subList(0, shared));
    }

    /** Changes whenever it is worth reading the device again. */
    String fingerprint() {
        return path + " " + place + " " + arrival + " " + sizeBytes;
    }
}
