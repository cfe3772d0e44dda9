package io.hotblock.storage.disk;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.engine.Reply.Content;
import java.util.UUID;

/** What has claimed a disk: a pool, a shared cache, the virtual disk that it caches or is adopted as, or a test. */
public record DiskUse(Role role, UUID id, String name) {
    /** The claim on a hot spare that serves any pool. */
    public static final DiskUse ANY_POOL = new DiskUse(Role.GLOBAL_SPARE, new UUID(0, 0), "any pool");

    public enum Role {
        @JsonProperty("pool")
        POOL,
        @JsonProperty("spare")
        SPARE,
        @JsonProperty("global-spare")
        GLOBAL_SPARE,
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

    /** Whether it is the same claim, whatever its owner was called when each was made. */
    boolean isSameAs(DiskUse other) {
        return other != null && role == other.role && id.equals(other.id);
    }

    public boolean isSpare() {
        return role == Role.SPARE || role == Role.GLOBAL_SPARE;
    }

    public boolean isByPool() {
        return role == Role.POOL || role == Role.SPARE;
    }

    /** Completes "The disk …". */
    String describe() {
        return switch (role) {
            case POOL -> "belongs to pool \"" + name + "\"";
            case SPARE -> "is a hot spare of pool \"" + name + "\"";
            case GLOBAL_SPARE -> "is a hot spare for any pool";
            case CACHE -> "caches virtual disk \"" + name + "\"";
            case SHARED_CACHE -> "belongs to shared cache \"" + name + "\"";
            case ADOPTED -> "is adopted as virtual disk \"" + name + "\"";
            case QUALIFICATION -> "is in a qualification run";
        };
    }
}
