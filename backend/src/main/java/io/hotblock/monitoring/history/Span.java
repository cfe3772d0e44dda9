package io.hotblock.monitoring.history;

import java.time.Duration;

/** How far back a chart reaches, and how finely. */
enum Span {
    LIVE(Duration.ofMinutes(5), Duration.ofSeconds(2)),
    HOUR(Duration.ofHours(1), Duration.ofSeconds(20)),
    DAY(Duration.ofDays(1), Duration.ofMinutes(5)),
    WEEK(Duration.ofDays(7), Duration.ofMinutes(30));

    final long stepMillis;
    final long steps;

    Span(Duration length, Duration step) {
        stepMillis = step.toMillis();
        steps = length.dividedBy(step);
    }
}
