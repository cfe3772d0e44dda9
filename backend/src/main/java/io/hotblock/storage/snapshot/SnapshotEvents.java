package io.hotblock.storage.snapshot;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.List;

/** What has happened to snapshots, or is about to. */
public final class SnapshotEvents {
    private SnapshotEvents() {}

    /** An admin is about to delete a snapshot. A listener forbids that by throwing a refusal. */
    public record SnapshotDeleting(VirtualDisk disk, SnapshotStatus snapshot) {}

    /** Retention has deleted these snapshots. */
    public record SnapshotsPruned(String virtualDisk, List<String> snapshots) {}
}
