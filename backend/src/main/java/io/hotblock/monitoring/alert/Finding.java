package io.hotblock.monitoring.alert;

/**
 * Something that is wrong. Those with the same kind and subject are one alert, whose other parts may change.
 *
 * @param kind a stable word for programs, such as {@code disk-failed}
 * @param message whole sentences that name the subject and say what is wrong
 * @param remedy whole sentences that say what to do
 */
public record Finding(String kind, Severity severity, Subject subject, String message, String remedy) {}
