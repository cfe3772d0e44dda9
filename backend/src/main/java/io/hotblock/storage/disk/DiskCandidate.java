package io.hotblock.storage.disk;

import org.jspecify.annotations.Nullable;

/** A block device or file that is not registered. One that is {@code held} is mounted or in the kernel's use. */
record DiskCandidate(
        String path,
        DiskKind kind,
        Media media,
        long sizeBytes,
        @Nullable String model,
        @Nullable String serial,
        boolean held) {

    static DiskCandidate of(Device device) {
        Disk.Hardware hardware = device.hardware();
        return new DiskCandidate(
                device.path(),
                hardware.kind(),
                device.media(),
                device.sizeBytes(),
                hardware.model(),
                hardware.serial(),
                device.held());
    }
}
