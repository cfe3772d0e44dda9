package io.hotblock.storage.snapshot;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.storage.virtualdisk.VirtualDisk;

/** What is about to happen to snapshots. */
public final class SnapshotEvents {
    private SnapshotEvents() {}

    /** An admin is about to delete a snapshot. A listener forbids that by throwing a refusal. */
    public record SnapshotDeleting(VirtualDisk disk, SnapshotStatus snapshot) {}
}
