package io.hotblock.monitoring.health;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How much an SSD's whole drive can be written, and how fast that is being used up.
 *
 * @param ratedDriveWritesPerDay over five years, whatever the term of the stated rating
 * @param usedPercent the drive's own figure or the share of the stated rating, whichever is more
 * @param wearsOutAt at the present pace; null if that is unknown or over a century away
 */
record Endurance(
        @Nullable SsdRating stated,

        @Schema(allowableValues = {"stated", "inferred", "unknown"})
        String ratingSource,

        @Nullable Double ratedBytes,
        @Nullable Double ratedDriveWritesPerDay,
        @Nullable Double writtenBytesPerDay,
        @Nullable Double driveWritesPerDay,
        @Nullable Double usedPercent,
        @Nullable Double remainingBytes,
        @Nullable Instant wearsOutAt) {

    /** Wear comes in whole percent, so below this a rating inferred from it could be out by more than a third. */
    static final int LEAST_TELLING_WEAR = 3;

    private static final double CENTURY_DAYS = 36_525;

    static Endurance of(long driveBytes, @Nullable SsdRating stated, @Nullable SmartHistory history) {
        Optional<SmartHistory> known = Optional.ofNullable(history);
        Optional<SmartReading> reading = known.map(SmartHistory::reading);
        Optional<Long> written = reading.map(SmartReading::writtenBytes);
        Optional<Long> wear = reading.map(SmartReading::wearPercent);
        Optional<Long> tellingWear = wear.filter(percent -> percent >= LEAST_TELLING_WEAR);

        Optional<Double> statedBytes = Optional.ofNullable(stated).map(rating -> rating.bytes(driveBytes));
        Optional<Double> inferredBytes = tellingWear.flatMap(percent ->
                written.filter(bytes -> bytes >= SmartReading.WRAPPING_BYTES).map(bytes -> bytes * 100.0 / percent));
        Optional<Double> ratedBytes = statedBytes.or(() -> inferredBytes);

        Optional<Double> used = Stream.of(
                        wear.map(Long::doubleValue),
                        statedBytes.flatMap(rated -> written.map(bytes -> 100.0 * bytes / rated)))
                .flatMap(Optional::stream)
                .max(Double::compare);
        Optional<Double> remaining = Stream.of(
                        statedBytes.flatMap(rated -> used.map(percent -> rated * (100 - percent) / 100)),
                        inferredBytes.flatMap(rated -> written.map(bytes -> rated - bytes)))
                .flatMap(Optional::stream)
                .min(Double::compare)
                .map(bytes -> Math.max(0, bytes));
        Optional<Double> perDay = known.flatMap(SmartHistory::writtenBytesPerDay);

        Optional<Double> daysLeft = used.filter(percent -> percent >= 100)
                .map(percent -> 0.0)
                .or(() -> remaining.flatMap(bytes -> perDay.map(pace -> bytes / pace)))
                .or(() -> tellingWear.flatMap(percent -> reading.map(SmartReading::powerOnHours)
                        .filter(hours -> hours >= 24)
                        .map(hours -> hours / 24.0 * (100 - percent) / percent)));
        return new Endurance(
                stated,
                stated != null ? "stated" : inferredBytes.isPresent() ? "inferred" : "unknown",
                ratedBytes.orElse(null),
                ratedBytes
                        .map(bytes -> bytes / driveBytes / 365 / SsdRating.USUAL_YEARS)
                        .orElse(null),
                perDay.orElse(null),
                perDay.map(bytes -> bytes / driveBytes).orElse(null),
                used.orElse(null),
                remaining.orElse(null),
                daysLeft.filter(days -> days <= CENTURY_DAYS)
                        .flatMap(days ->
                                known.map(last -> last.readAt().plus(Duration.ofMinutes(Math.round(days * 24 * 60)))))
                        .orElse(null));
    }
}
