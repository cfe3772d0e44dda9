package io.hotblock.monitoring.health;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a disk's health.
 *
 * @param reason why there is no reading, or no newer one
 * @param smart the last reading that there was, at {@code readAt}
 * @param endurance null for a hard disk
 * @param etag covers the stated rating
 */
@Schema(name = "DiskHealth")
record HealthView(
        UUID disk,
        String path,
        Status status,
        @Nullable String reason,
        @Nullable Instant readAt,
        @Nullable SmartReading smart,
        @Nullable Endurance endurance,
        List<Concern> concerns,
        String etag)
        implements Tagged {

    enum Status {
        @JsonProperty("good")
        GOOD,
        @JsonProperty("warning")
        WARNING,
        @JsonProperty("failing")
        FAILING,
        @JsonProperty("unknown")
        UNKNOWN
    }

    /** Something to act on. Each is also an alert. */
    @Schema(name = "DiskConcern")
    record Concern(
            @Schema(allowableValues = {"disk-failing", "disk-errors", "disk-hot", "disk-worn"})
            String kind,

            boolean critical,
            String message,
            String remedy) {}
}
