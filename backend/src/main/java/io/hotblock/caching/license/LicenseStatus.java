package io.hotblock.caching.license;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the appliance is entitled to just now.
 *
 * @param warning what the admin should act on: an expiry that is near or past, or a licence that is no longer trusted
 */
public record LicenseStatus(
        State state,
        String serial,
        @Nullable String licensee,
        List<String> features,
        @Nullable Instant expires,
        boolean evaluationAvailable,
        @Nullable String warning) {

    public enum State {
        @JsonProperty("none")
        NONE,
        @JsonProperty("evaluation")
        EVALUATION,
        @JsonProperty("licensed")
        LICENSED,
        @JsonProperty("expired")
        EXPIRED
    }
}
