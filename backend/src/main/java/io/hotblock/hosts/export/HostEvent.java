package io.hotblock.hosts.export;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A host came, went or was turned away.
 *
 * @param id grows with time
 * @param virtualDisk of a refusal, the export or target that the host asked for, which may not exist
 * @param snapshot if the host read that, and not the virtual disk itself
 * @param reason null for a connect
 * @param connectedAt only of a disconnect
 */
public record HostEvent(
        long id,
        Instant time,
        Kind kind,
        Protocol protocol,
        String address,
        int port,
        @Nullable String initiator,
        @Nullable String virtualDisk,
        @Nullable String snapshot,
        @Nullable String reason,
        @Nullable Instant connectedAt) {

    public enum Kind {
        @JsonProperty("connected")
        CONNECTED,
        @JsonProperty("disconnected")
        DISCONNECTED,
        @JsonProperty("refused")
        REFUSED
    }

    HostEvent ended(long newId, Instant now, String why) {
        return new HostEvent(
                newId, now, Kind.DISCONNECTED, protocol, address, port, initiator, virtualDisk, snapshot, why, time);
    }
}
