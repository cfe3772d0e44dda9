package io.hotblock.storage.virtualdisk;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Gives new virtual disks their pool's default cache. */
public interface FirstCaches {
    /** Checks the cache, has {@code make} make the virtual disk, and caches that: at once, or as soon as it can. */
    void makeCached(VirtualDisk disk, Runnable make);

    /** Null unless the virtual disk still waits for that cache. Never blocks. */
    @Nullable
    String whyAwaited(UUID virtualDisk);
}
