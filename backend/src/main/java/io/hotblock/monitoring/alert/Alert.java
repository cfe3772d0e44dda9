package io.hotblock.monitoring.alert;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Finding} that has lasted.
 *
 * @param id rises with each alert
 * @param clearedAt null while it is active
 */
record Alert(
        long id,
        String kind,
        Severity severity,
        Subject subject,
        String message,
        String remedy,
        Instant raisedAt,
        @Nullable Instant clearedAt) {

    static Alert of(long id, Finding found, Instant raisedAt) {
        return new Alert(
                id, found.kind(), found.severity(), found.subject(), found.message(), found.remedy(), raisedAt, null);
    }

    Alert cleared(Instant now) {
        return new Alert(id, kind, severity, subject, message, remedy, raisedAt, now);
    }
}
