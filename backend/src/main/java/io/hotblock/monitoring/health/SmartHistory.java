package io.hotblock.monitoring.health;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A drive's last reading, and what needs earlier ones.
 *
 * @param hot it has reached its limit, and not yet cooled well below
 * @param decayedAt when its count of medium errors was last seen to grow
 * @param writes its bytes written, about once a day, oldest first
 */
record SmartHistory(
        Instant readAt,
        SmartReading reading,
        boolean hot,
        @Nullable Instant decayedAt,
        List<Written> writes) {

    private static final Duration DAY = Duration.ofDays(1);
    private static final int DAYS_KEPT = 30;
    private static final int COOLING_CELSIUS = 3;

    record Written(Instant at, long bytes) {}

    /** {@code usualLimitCelsius} is for a drive that names none. */
    static SmartHistory after(@Nullable SmartHistory last, Instant now, SmartReading reading, long usualLimitCelsius) {
        boolean sameDrive = last != null && Objects.equals(last.reading.serial(), reading.serial());
        List<Written> writes = new ArrayList<>(sameDrive ? last.writes : List.of());
        Long written = reading.writtenBytes();
        if (written != null) {
            // A counter that has wrapped, or a clock that was set back.
            writes.removeIf(earlier -> earlier.bytes() > written || earlier.at().isAfter(now));
            // A wrapped count gives way to the whole one when smartctl learns the drive. That leap is no pace.
            writes.removeIf(
                    earlier -> earlier.bytes() < SmartReading.WRAPPING_BYTES && written >= SmartReading.WRAPPING_BYTES);
            if (writes.isEmpty()
                    || !writes.get(writes.size() - 1).at().plus(DAY).isAfter(now)) {
                writes.add(new Written(now, written));
            }
            if (writes.size() > DAYS_KEPT + 1) {
                writes.remove(0);
            }
        }
        long limit = Objects.requireNonNullElse(reading.temperatureLimitCelsius(), usualLimitCelsius);
        Long celsius = reading.temperatureCelsius();
        boolean wasHot = sameDrive && last.hot;
        boolean hot = reading.overheated()
                || (celsius != null && (wasHot ? celsius > limit - COOLING_CELSIUS : celsius >= limit));
        Instant decayedAt = null;
        if (sameDrive) {
            decayedAt = reading.mediumErrors() > last.reading.mediumErrors() ? now : last.decayedAt;
        }
        return new SmartHistory(now, reading, hot, decayedAt, List.copyOf(writes));
    }

    /** Whether more has changed than the time, the temperature and the running counts, which the drive will tell again. */
    boolean hasNewsSince(@Nullable SmartHistory last) {
        return last == null || !lasting().equals(last.lasting());
    }

    /** Over the days that are kept. Less than a day says little, so until then it is the mean of the drive's life. */
    Optional<Double> writtenBytesPerDay() {
        Long written = reading.writtenBytes();
        if (written == null) {
            return Optional.empty();
        }
        Written oldest = writes.get(0);
        double days = Duration.between(oldest.at(), readAt).toSeconds() / (double) DAY.toSeconds();
        if (days >= 1) {
            return Optional.of((written - oldest.bytes()) / days);
        }
        return Optional.ofNullable(reading.powerOnHours())
                .filter(hours -> hours >= 24)
                .map(hours -> written / (hours / 24.0));
    }

    private List<?> lasting() {
        return Arrays.asList(
                hot,
                decayedAt,
                writes.isEmpty() ? null : writes.get(writes.size() - 1).bytes(),
                reading.serial(),
                reading.firmware(),
                reading.failures(),
                reading.selfTestFailed(),
                reading.reallocatedSectors(),
                reading.pendingSectors(),
                reading.uncorrectableErrors(),
                reading.interfaceErrors(),
                reading.wearPercent(),
                reading.sparePercent(),
                reading.writeCache());
    }
}
