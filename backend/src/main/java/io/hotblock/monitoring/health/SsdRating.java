package io.hotblock.monitoring.health;

import io.hotblock.platform.problem.Refusal;
import org.jspecify.annotations.Nullable;

/** An SSD's endurance, in either of the ways that data sheets give it. {@code years} goes with drive writes per day. */
record SsdRating(
        @Nullable Double terabytesWritten,
        @Nullable Double driveWritesPerDay,
        @Nullable Integer years) {

    /** The usual warranty. Ratings are compared over this time. */
    static final int USUAL_YEARS = 5;

    /** With its default filled in. */
    SsdRating checked() {
        if ((terabytesWritten == null) == (driveWritesPerDay == null)) {
            throw Refusal.invalid("terabytesWritten", "Give either \"terabytesWritten\" or \"driveWritesPerDay\".");
        }
        if (terabytesWritten != null) {
            requireWithin("terabytesWritten", terabytesWritten, "0.001", "1000000");
            if (years != null) {
                throw Refusal.invalid("years", "\"years\" goes only with \"driveWritesPerDay\".");
            }
            return this;
        }
        requireWithin("driveWritesPerDay", driveWritesPerDay, "0.001", "1000");
        int term = years == null ? USUAL_YEARS : years;
        requireWithin("years", term, "1", "20");
        return new SsdRating(null, driveWritesPerDay, term);
    }

    double bytes(long driveBytes) {
        return terabytesWritten != null ? terabytesWritten * 1e12 : driveWritesPerDay * driveBytes * 365 * years;
    }

    private static void requireWithin(String field, double value, String least, String most) {
        if (!(value >= Double.parseDouble(least) && value <= Double.parseDouble(most))) {
            throw Refusal.invalid(field, "\"%s\" must be from %s to %s.".formatted(field, least, most));
        }
    }
}
