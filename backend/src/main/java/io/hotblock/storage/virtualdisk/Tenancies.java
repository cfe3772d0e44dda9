package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Format.CacheSettings;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** What opening and deleting a virtual disk needs of shared caches. */
public interface Tenancies {
    /** Those that are there, of each shared cache in which it may have space. */
    List<DiskRef> gatherSsds(VirtualDisk tenant);

    /** Empty if the shared cache is not known, or its record allows no such cache. */
    Optional<RecordedCache> record(CacheSettings settings, List<UUID> disks, long virtualDiskBytes);

    /** Returns whether it has no space left in any. */
    boolean evictEverywhere(UUID virtualDisk);
}
