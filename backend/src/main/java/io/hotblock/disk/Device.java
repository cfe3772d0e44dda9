package io.hotblock.disk;

import java.util.List;

/**
 * What is at a path now, as far as that can be told without reading it.
 *
 * @param place where its bytes are, outermost first, whatever path leads there: a partition's place is its parent's
 *     and one step more, and a loop device's is its file's
 * @param arrival differs when another device takes over the path, or this one leaves and returns
 * @param held mounted, or part of something that the kernel has built on it
 * @param drive null for a file
 * @param bay null outside an enclosure
 */
record Device(
        String path,
        long sizeBytes,
        Media media,
        Disk.Hardware hardware,
        List<String> place,
        String arrival,
        boolean held,
        Drive drive,
        Bay bay) {

    boolean overlaps(Device other) {
        int shared = Math.min(place.size(), other.place.size());
        return place.subList(0, shared).equals(other.place.subList(0, shared));
    }

    /**
     * Whether an exclusive open of one can bar that of the other: it is the same device, or a part of it. A second route
     * to a drive, or a drive that has left and returned, is another device to the kernel.
     */
    boolean excludes(Device other) {
        return overlaps(other) && (place.size() != other.place.size() || arrival.equals(other.arrival));
    }

    /** Changes whenever it is worth reading the device again. */
    String fingerprint() {
        return path + " " + place + " " + arrival + " " + sizeBytes;
    }
}
