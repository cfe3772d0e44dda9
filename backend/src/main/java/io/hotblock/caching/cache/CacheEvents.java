package io.hotblock.caching.cache;

import java.util.UUID;

/** What has happened to caches. The id is the virtual disk's. */
public final class CacheEvents {
    private CacheEvents() {}

    public record CacheAdded(UUID id) {}

    public record CacheChanged(UUID id) {}

    public record CacheRemoved(UUID id) {}

    /** Dirty data is about to be given up, although it was flushed. Listeners run under the virtual disk's lock. */
    public record LossAccepting(UUID id) {}
}
