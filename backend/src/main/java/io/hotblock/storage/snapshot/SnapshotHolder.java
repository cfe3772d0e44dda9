package io.hotblock.storage.snapshot;

import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.Set;
import java.util.UUID;

/** Implemented by a feature that needs some snapshots to stay. Retention spares them. */
public interface SnapshotHolder {
    Set<UUID> held(VirtualDisk disk);
}
