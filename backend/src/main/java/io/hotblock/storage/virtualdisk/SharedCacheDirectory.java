package io.hotblock.storage.virtualdisk;

import java.util.UUID;

/** Which shared caches exist. They are built on this module, so it knows them only through this and {@link Tenancies}. */
public interface SharedCacheDirectory {
    boolean exists(UUID sharedCache);

    /** Null for an id that is null. */
    String nameOf(UUID sharedCache);
}
