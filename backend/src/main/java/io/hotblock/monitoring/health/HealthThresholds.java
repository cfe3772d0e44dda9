package io.hotblock.monitoring.health;

import io.hotblock.monitoring.health.HealthView.Concern;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** When a disk's figures call for an admin. */
final class HealthThresholds {
    static final String FAILING = "disk-failing";
    static final String WORN = "disk-worn";

    private static final int WORN_PERCENT = 90;
    private static final Duration WEAR_NOTICE = Duration.ofDays(90);
    private static final Duration DECAY_MEMORY = Duration.ofDays(7);

    private HealthThresholds() {}

    static Optional<Concern> failure(String path, SmartReading reading) {
        if (reading.failures().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new Concern(
                FAILING,
                true,
                "The disk %s expects to fail: %s.".formatted(path, String.join("; ", reading.failures())),
                "Replace it now, while it can still be read."));
    }

    /** Old defects that the drive has dealt with are no concern, or the alert would never clear. */
    static Optional<Concern> errors(String path, @Nullable SmartHistory history, long unreadableBytes, Instant now) {
        List<String> signs = new ArrayList<>();
        if (history != null) {
            Long pending = history.reading().pendingSectors();
            if (pending != null && pending > 0) {
                signs.add(pending + (pending == 1 ? " sector is" : " sectors are") + " unreadable");
            }
            if (history.decayedAt() != null
                    && history.decayedAt().plus(DECAY_MEMORY).isAfter(now)) {
                signs.add("its count of bad sectors and uncorrectable errors has grown in the last 7 days");
            }
            if (history.reading().selfTestFailed()) {
                signs.add("it has failed its latest self-test");
            }
        }
        if (unreadableBytes > 0) {
            signs.add("the last surface scan could not read " + unreadableBytes / 1024 + " KiB");
        }
        if (signs.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(
                new Concern(
                        "disk-errors",
                        false,
                        "The disk %s has medium errors: %s.".formatted(path, String.join("; ", signs)),
                        "If it is in a pool with redundancy, scrub that, which rewrites what is unreadable. Replace the disk if a scan still finds errors, or they grow."));
    }

    static Optional<Concern> heat(String path, SmartHistory history) {
        if (!history.hot()) {
            return Optional.empty();
        }
        Long celsius = history.reading().temperatureCelsius();
        return Optional.of(new Concern(
                "disk-hot",
                false,
                "The disk %s is too hot%s.".formatted(path, celsius == null ? "" : ", at " + celsius + " °C"),
                "Check the fans, the airflow and the room's temperature."));
    }

    /** The date counts only for an SSD that is in use: the pace of an unused one is that of its past. */
    static Optional<Concern> wear(String path, Endurance endurance, boolean inUse, Instant now) {
        Double used = endurance.usedPercent();
        Instant end = endurance.wearsOutAt();
        boolean soon = inUse && end != null && end.isBefore(now.plus(WEAR_NOTICE));
        if (used == null || (used < WORN_PERCENT && !soon)) {
            return Optional.empty();
        }
        String message = "The SSD %s has used %d%% of its endurance.".formatted(path, used.longValue());
        if (used >= 100) {
            return Optional.of(new Concern(WORN, true, message, "Replace it now."));
        }
        if (inUse && end != null) {
            message += " At its present pace it wears out on " + LocalDate.ofInstant(end, ZoneOffset.UTC) + ".";
        }
        return Optional.of(
                new Concern(WORN, false, message, "Order a replacement. In a mirror, replace one side at a time."));
    }
}
