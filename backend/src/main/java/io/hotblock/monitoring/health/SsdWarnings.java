package io.hotblock.monitoring.health;

import io.hotblock.caching.cache.SsdWarningSource;
import io.hotblock.storage.disk.Disk;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Warns of SSDs that will not last as a cache. */
@Component
class SsdWarnings implements SsdWarningSource {
    /** One drive write a day, less what rounding costs a drive that is rated just so. */
    private static final double LEAST_DRIVE_WRITES = 0.95;

    private static final double ALIKE_SHARE = 0.1;
    private static final int ALIKE_WEAR_PERCENT = 5;

    private final DiskHealth health;

    SsdWarnings(DiskHealth health) {
        this.health = health;
    }

    @Override
    public List<Warning> warnings(List<Disk> ssds, boolean mirror) {
        List<HealthView> views = ssds.stream().map(health::of).toList();
        List<Warning> warnings = new ArrayList<>();
        for (HealthView ssd : views) {
            lowEndurance(ssd).ifPresent(warnings::add);
            ssd.concerns()
                    .forEach(concern ->
                            warnings.add(new Warning("unhealthy-ssd", concern.message(), List.of(ssd.disk()))));
        }
        for (int i = 0; mirror && i + 1 < ssds.size(); i += 2) {
            String model = ssds.get(i).hardware().model();
            boolean sameModel =
                    model != null && model.equals(ssds.get(i + 1).hardware().model());
            together(views.get(i), views.get(i + 1), sameModel).ifPresent(warnings::add);
        }
        return warnings;
    }

    static Optional<Warning> lowEndurance(HealthView ssd) {
        Endurance endurance = ssd.endurance();
        Double rated = endurance == null ? null : endurance.ratedDriveWritesPerDay();
        if (rated == null || rated >= LEAST_DRIVE_WRITES) {
            return Optional.empty();
        }
        String detail = String.format(
                Locale.ROOT,
                "%s is a low-endurance SSD: %s it takes %.2f drive writes a day for five years. A busy cache writes more"
                        + " than 1. Choose another, or leave part of it free.",
                ssd.path(),
                endurance.stated() == null ? "by its wear so far" : "by its rating",
                rated);
        return Optional.of(new Warning("low-endurance", detail, List.of(ssd.disk())));
    }

    /** Both sides get the same writes, so what counts is how many each has left. */
    static Optional<Warning> together(HealthView one, HealthView other, boolean sameModel) {
        if (one.endurance() == null || other.endurance() == null) {
            return Optional.empty();
        }
        return likeness(one.endurance(), other.endurance(), sameModel)
                .map(likeness -> new Warning(
                        "mirror-wears-together",
                        "%s and %s mirror each other and %s, so they may wear out together. Pair unlike SSDs, or replace one early."
                                .formatted(one.path(), other.path(), likeness),
                        List.of(one.disk(), other.disk())));
    }

    private static Optional<String> likeness(Endurance one, Endurance other, boolean sameModel) {
        if (one.remainingBytes() != null && other.remainingBytes() != null) {
            return when(near(one.remainingBytes(), other.remainingBytes()), "have about as many writes left");
        }
        boolean wearKnown = one.usedPercent() != null && other.usedPercent() != null;
        if (wearKnown && Math.abs(one.usedPercent() - other.usedPercent()) > ALIKE_WEAR_PERCENT) {
            return Optional.empty();
        }
        if (one.ratedBytes() != null && other.ratedBytes() != null) {
            return when(near(one.ratedBytes(), other.ratedBytes()), "are rated alike");
        }
        return when(sameModel, wearKnown ? "are one model with the same wear" : "are one model");
    }

    private static boolean near(double one, double other) {
        return Math.abs(one - other) <= ALIKE_SHARE * Math.max(one, other);
    }

    private static Optional<String> when(boolean alike, String phrase) {
        return alike ? Optional.of(phrase) : Optional.empty();
    }
}
