package io.hotblock.monitoring.health;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * How well a disk would serve as a cache: as well as its weakest figure allows.
 *
 * @param retainedShare its sustained speed of random writes, as a share of its best
 * @param leaveFreePercent a rule of thumb from that share
 */
@Schema(name = "CacheVerdict")
record Verdict(Grade grade, List<Criterion> criteria, double retainedShare, int leaveFreePercent, List<String> notes) {
    /** The length of a round in SNIA's specification. */
    static final int FULL_ROUND_SECONDS = 60;

    enum Grade {
        @JsonProperty("good")
        GOOD,
        @JsonProperty("fair")
        FAIR,
        @JsonProperty("poor")
        POOR
    }

    @Schema(name = "CacheCriterion")
    record Criterion(String name, Grade grade, String detail) {}

    /** What a verdict rests on. */
    record Figures(
            double bestWriteIops,
            double sustainedWriteIops,
            boolean steady,
            double readIops,
            double readP99Micros,
            double durableWritesPerSecond) {}

    static Verdict of(Figures figures, boolean trimmed, double roundSeconds) {
        double p99Millis = figures.readP99Micros() / 1000;
        List<Criterion> criteria = List.of(
                atLeast("Sustained random writes", figures.sustainedWriteIops(), 10_000, 2_000),
                atLeast("Random reads", figures.readIops(), 30_000, 5_000),
                new Criterion(
                        "Read latency",
                        grade(p99Millis <= 1, p99Millis <= 5),
                        String.format(Locale.ROOT, "99%% of reads within %.2f ms; good is 1 ms or less.", p99Millis)),
                // Only write-back waits for these, so they cannot make an SSD a poor cache.
                atLeast("Flushed writes", figures.durableWritesPerSecond(), 1_000, 0),
                new Criterion(
                        "Steady state",
                        grade(figures.steady(), true),
                        figures.steady() ? "Reached." : "Not reached: its write speed may fall further."));
        List<String> notes = new ArrayList<>();
        if (roundSeconds < FULL_ROUND_SECONDS) {
            notes.add("Rounds of under a minute may end before an SSD slows down, and so flatter it.");
        }
        if (!trimmed) {
            notes.add(
                    "The disk cannot be trimmed, so its speed when empty is unknown, and free space may not help it.");
        }
        double retained = figures.sustainedWriteIops() / Math.max(figures.bestWriteIops(), Double.MIN_NORMAL);
        Grade worst = criteria.stream()
                .map(Criterion::grade)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return new Verdict(worst, criteria, retained, leaveFreePercent(retained), notes);
    }

    /** An SSD that slows down when full is short of spare flash, which space left free makes up for. */
    private static int leaveFreePercent(double retained) {
        if (retained >= 0.7) {
            return 0;
        }
        return retained >= 0.4 ? 10 : retained >= 0.2 ? 20 : 30;
    }

    private static Criterion atLeast(String name, double perSecond, int good, int fair) {
        return new Criterion(
                name,
                grade(perSecond >= good, perSecond >= fair),
                String.format(Locale.ROOT, "%,.0f a second; good is %,d or more.", Math.floor(perSecond), good));
    }

    private static Grade grade(boolean good, boolean fair) {
        return good ? Grade.GOOD : fair ? Grade.FAIR : Grade.POOR;
    }
}
