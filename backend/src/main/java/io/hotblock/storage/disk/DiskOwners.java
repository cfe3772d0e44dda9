package io.hotblock.storage.disk;

import java.nio.file.Path;
import java.util.UUID;

/** What finding and describing disks needs to know of the features that are built on them. */
public interface DiskOwners {
    /** Whether this appliance has a pool, a virtual disk or a shared cache with this id. */
    boolean exists(UUID owner);

    Path stateFileOf(UUID adoptedVirtualDisk);
}
