package io.hotblock.monitoring.alert;

import java.time.Duration;
import java.util.List;

/**
 * A bean that says what is wrong just now. A finding that it keeps reporting becomes an alert, which clears when the
 * source no longer reports it.
 */
public interface AlertSource {
    /** An event that has the source asked on the publisher's thread, and its findings on this subject raised at once. */
    record Changed(AlertSource source, Subject subject) {}

    /** Called every two seconds, by one thread at a time. If it throws or hangs, its alerts stay as they are. */
    List<Finding> findings();

    /** How long after a start it may need to find again what it found before. Those alerts do not clear meanwhile. */
    default Duration warmUp() {
        return Duration.ZERO;
    }
}
