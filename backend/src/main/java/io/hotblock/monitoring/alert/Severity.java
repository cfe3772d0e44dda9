package io.hotblock.monitoring.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Locale;

@Schema(enumAsRef = true)
public enum Severity {
    /** Needs attention within days. */
    @JsonProperty("warning")
    WARNING,
    /** Data is out of reach, lost, or one failure from it. */
    @JsonProperty("critical")
    CRITICAL;

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean reaches(Severity least) {
        return compareTo(least) >= 0;
    }
}
