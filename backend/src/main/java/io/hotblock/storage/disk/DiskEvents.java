package io.hotblock.storage.disk;

import java.util.UUID;

/** What has happened to disks. */
public final class DiskEvents {
    private DiskEvents() {}

    public record DiskUnregistered(UUID id, String path) {}
}
