package io.hotblock.monitoring.alert;

import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A notification as it goes out, and a webhook's body.
 *
 * @param text all of it for people; chat services show a field of this name
 */
record NotificationBody(Notification.Event event, Instant sentAt, Appliance appliance, Alert alert, String text) {
    record Appliance(String name, String serial) {}

    static NotificationBody of(Notification notification, Appliance appliance, Instant now) {
        Alert alert = notification.alert();
        Subject subject = alert.subject();
        String text = Stream.of(
                        heading(notification.event(), appliance, alert),
                        "",
                        line(alert.clearedAt() == null ? "Problem" : "No longer so", alert.message()),
                        alert.clearedAt() == null ? line("Remedy", alert.remedy()) : null,
                        "",
                        line("Id", subject.id()),
                        line("Model", subject.model()),
                        line("Serial", subject.serial()),
                        line("Bay", subject.bay()),
                        line("Raised", alert.raisedAt()),
                        line("Cleared", alert.clearedAt()),
                        line("Appliance", appliance.name() + ", serial " + appliance.serial()))
                .filter(Objects::nonNull)
                .collect(Collectors.joining("\n"));
        return new NotificationBody(notification.event(), now, appliance, alert, text);
    }

    String heading() {
        return heading(event, appliance, alert);
    }

    private static String heading(Notification.Event event, Appliance appliance, Alert alert) {
        Enum<?> state =
                event == Notification.Event.CLEARED || event == Notification.Event.TEST ? event : alert.severity();
        return oneLine("[Hotblock %s] %s: %s on %s"
                .formatted(
                        appliance.name(),
                        state.name().toUpperCase(Locale.ROOT),
                        alert.kind(),
                        alert.subject().name()));
    }

    private static String line(String label, Object value) {
        return value == null ? null : oneLine(label + ": " + value);
    }

    /** A file's name may hold anything. */
    private static String oneLine(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }
}
