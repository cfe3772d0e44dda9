package io.hotblock.backup;

import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.time.Instant;
import java.util.Map;
import tools.jackson.databind.annotation.JsonDeserialize;

/** The backup file. {@code version} is that of the Hotblock that made it. */
record Backup(
        @NotNull Integer format,
        @NotNull @Size(max = 64) String version,
        @NotNull Instant created,

        @NotNull
        @Size(max = MAX_PARTS)
        @JsonDeserialize(using = UnreadParts.class)
        @Schema(type = "object", additionalProperties = Schema.AdditionalPropertiesValue.TRUE)
        Map<@Size(max = 64) String, Object> parts) {
    static final int FORMAT = 1;
    static final int MAX_PARTS = 64;
}
