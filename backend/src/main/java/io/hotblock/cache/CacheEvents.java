package io.hotblock.cache;

import io.hotblock.virtualdisk.RecordedCache;
import java.util.UUID;

/** What has happened to caches. The id and name are the virtual disk's. */
public final class CacheEvents {
    private CacheEvents() {}

    public record CacheEnabled(UUID id, String name, RecordedCache cache) {}

    public record CacheChanged(UUID id, String name, RecordedCache before, RecordedCache after) {}

    public record CacheRemoved(UUID id, String name) {}
}
