package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Reply.SnapshotStatus;

/** Which snapshots exist. They are built on this package, so it knows them only through this. */
public interface SnapshotDirectory {
    /** Or a refusal that says why there is none. */
    SnapshotStatus require(VirtualDisk disk, String name);
}
