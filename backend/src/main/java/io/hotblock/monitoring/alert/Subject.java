package io.hotblock.monitoring.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What an alert is about. A source leaves out a disk's model, serial and bay, which are added for it.
 *
 * @param id null for what the appliance has only one of; a cache goes by its virtual disk's id and name
 * @param name a disk's is its path
 */
@Schema(name = "AlertSubject")
public record Subject(
        Type type,
        @Nullable UUID id,
        String name,
        @Nullable String model,
        @Nullable String serial,
        @Nullable String bay) {

    public enum Type {
        @JsonProperty("disk")
        DISK,
        @JsonProperty("pool")
        POOL,
        @JsonProperty("virtual-disk")
        VIRTUAL_DISK,
        @JsonProperty("cache")
        CACHE,
        @JsonProperty("shared-cache")
        SHARED_CACHE,
        @JsonProperty("license")
        LICENSE,
        @JsonProperty("certificate")
        CERTIFICATE,
        @JsonProperty("alert-channel")
        ALERT_CHANNEL,
        @JsonProperty("appliance")
        APPLIANCE
    }

    public static Subject of(Type type, @Nullable UUID id, String name) {
        return new Subject(type, id, name, null, null, null);
    }

    public static Subject disk(UUID id, String path) {
        return of(Type.DISK, id, path);
    }

    /** A channel has only its name, so its id is made from that. */
    static Subject channel(String name) {
        return of(Type.ALERT_CHANNEL, UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8)), name);
    }

    /** Whatever has been added of a disk's hardware. */
    boolean isSameAs(@Nullable Subject other) {
        return other != null && type == other.type && Objects.equals(id, other.id);
    }

    boolean isChannel(String channel) {
        return type == Type.ALERT_CHANNEL && name.equals(channel);
    }
}
