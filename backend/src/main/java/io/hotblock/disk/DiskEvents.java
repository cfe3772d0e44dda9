package io.hotblock.disk;

import java.util.UUID;

/** What has happened to disks. */
public final class DiskEvents {
    private DiskEvents() {}

    public record DiskRegistered(UUID id, String path) {}

    public record DiskMediaChanged(UUID id, String path, Media media) {}

    public record DiskUnregistered(UUID id, String path) {}
}
