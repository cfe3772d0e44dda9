package io.hotblock.appliance.peer;

import jakarta.validation.constraints.NotNull;
import org.jspecify.annotations.Nullable;

/**
 * Another appliance that this one may send replicas to.
 *
 * @param url without a path
 * @param fingerprint the SHA-256 of the one certificate that is believed; null for plain HTTP on loopback
 */
public record Peer(
        @NotNull String name,
        @NotNull String url,
        @NotNull String token,
        @Nullable String fingerprint) {
    /** Without the token. */
    @Override
    public String toString() {
        return "peer " + name;
    }
}
