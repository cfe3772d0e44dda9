package io.hotblock.monitoring.alert;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;

/**
 * News of an alert.
 *
 * @param worst the highest severity that the alert has had, so that whoever heard of it also hears of its end
 */
record Notification(Event event, Alert alert, Severity worst, Instant at) {
    enum Event {
        @JsonProperty("raised")
        RAISED,
        /** A warning has become critical. */
        @JsonProperty("escalated")
        ESCALATED,
        @JsonProperty("cleared")
        CLEARED,
        @JsonProperty("test")
        TEST
    }
}
