package io.hotblock.disk;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.UUID;

/** What has claimed a disk: a pool, or the virtual disk that it caches or is adopted as. */
public record DiskUse(Role role, UUID id, String name) {
    public enum Role {
        @JsonProperty("pool")
        POOL,
        @JsonProperty("cache")
        CACHE,
        @JsonProperty("adopted")
        ADOPTED
    }

    /** Completes "The disk …". */
    String describe() {
        return switch (role) {
            case POOL -> "belongs to pool \"" + name + "\"";
            case CACHE -> "caches virtual disk \"" + name + "\"";
            case ADOPTED -> "is adopted as virtual disk \"" + name + "\"";
        };
    }
}
