package io.hotblock.storage.disk;

import java.util.List;
import java.util.UUID;

/** The virtual disks that this appliance has, or has deleted and not yet cleared away. */
public interface KnownVirtualDisks {
    List<UUID> ids();
}
