package io.hotblock.disk;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.engine.Reply.Content;
import java.util.UUID;

/** What has claimed a disk: a pool, a shared cache, the virtual disk that it caches or is adopted as, or a test. */
public record DiskUse(Role role, UUID id, String name) {
    public enum Role {
        @JsonProperty("pool")
        POOL,
        @JsonProperty("spare")
        SPARE,
        @JsonProperty("cache")
        CACHE,
        @JsonProperty("shared-cache")
        SHARED_CACHE,
        @JsonProperty("adopted")
        ADOPTED,
        @JsonProperty("qualification")
        QUALIFICATION
    }

    public boolean needsSsd() {
        return role == Role.CACHE || role == Role.SHARED_CACHE;
    }

    /** What a disk holds once it has been labelled for this use. */
    Content labelOf(UUID disk) {
        String kind = switch (role) {
            case CACHE -> Content.CACHE_MEMBER;
            case SHARED_CACHE -> Content.SHARED_MEMBER;
            default -> Content.POOL_MEMBER;
        };
        return new Content(kind, null, disk, id, name);
    }

    public boolean isByPool() {
        return role == Role.POOL || role == Role.SPARE;
    }

    /** Completes "The disk …". */
    String describe() {
        return switch (role) {
            case POOL -> "belongs to pool \"" + name + "\"";
            case SPARE -> "is a hot spare of pool \"" + name + "\"";
            case CACHE -> "caches virtual disk \"" + name + "\"";
            case SHARED_CACHE -> "belongs to shared cache \"" + name + "\"";
            case ADOPTED -> "is adopted as virtual disk \"" + name + "\"";
            case QUALIFICATION -> "is in a qualification run";
        };
    }
}
