package io.hotblock.storage.disk;

import java.util.List;
import java.util.stream.Stream;

/**
 * What is at a path now, as far as that can be told without reading it.
 *
 * @param place where its bytes are, outermost first, whatever path leads there: a partition's place is its parent's
 *     and one step more, and a loop device's is its file's
 * @param beneath the places of the devices that the kernel has built it on, such as a logical volume's
 * @param arrival differs when another device takes over the path, or this one leaves and returns
 * @param holder such as "is mounted at /srv", to follow its path; null if the kernel has no use for it
 * @param drive null for a file
 * @param bay null outside an enclosure
 */
record Device(
        String path,
        long sizeBytes,
        Media media,
        Disk.Hardware hardware,
        List<String> place,
        List<List<String>> beneath,
        String arrival,
        String holder,
        Drive drive,
        Bay bay) {

    boolean held() {
        return holder != null;
    }

    /** Whether it is a part of another device, or built on one. */
    boolean isNested() {
        return place.size() > 1 || !beneath.isEmpty();
    }

    /** Whether the other is this device, or a part of it, or built on it. */
    boolean contains(Device other) {
        return Stream.concat(Stream.of(other.place), other.beneath.stream())
                .anyMatch(inner -> inner.size() >= place.size()
                        && inner.subList(0, place.size()).equals(place));
    }

    /** Whether it is still the device that was seen, at whatever path and size. */
    boolean isStill(Device seen) {
        return place.equals(seen.place) && arrival.equals(seen.arrival);
    }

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
