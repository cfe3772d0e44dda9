package io.hotblock.monitoring.health;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a drive says of itself. Whatever it does not tell is null.
 *
 * @param protocol {@code ATA}, {@code SCSI} or {@code NVMe}
 * @param failures why it expects to fail, in phrases; empty if it does not
 * @param selfTestFailed the latest that came to a verdict
 * @param temperatureLimitCelsius the most that its maker allows
 * @param overheated it says so itself
 * @param pendingSectors unreadable now, and waiting to be rewritten
 * @param interfaceErrors most often the cable's fault
 * @param wearPercent of its endurance; may pass 100
 * @param sparePercent what is left of its spare flash
 * @param writeCache whether its volatile write cache is on
 * @param writeAmplification bytes written to flash for each byte that it was given
 */
public record SmartReading(
        String protocol,
        @Nullable String model,
        @Nullable String serial,
        @Nullable String firmware,
        List<String> failures,
        boolean selfTestFailed,
        @Nullable Long temperatureCelsius,
        @Nullable Long temperatureLimitCelsius,
        boolean overheated,
        @Nullable Long powerOnHours,
        @Nullable Long reallocatedSectors,
        @Nullable Long pendingSectors,
        @Nullable Long uncorrectableErrors,
        @Nullable Long interfaceErrors,
        @Nullable Long wearPercent,
        @Nullable Long sparePercent,
        @Nullable Boolean writeCache,
        @Nullable Long writtenBytes,
        @Nullable Double writeAmplification) {

    /** 2^32 sectors. A count of writes below this may have wrapped, or be in other units, so it foretells nothing. */
    static final long WRAPPING_BYTES = 1L << 41;

    /** Grows while the medium decays. */
    long mediumErrors() {
        return (reallocatedSectors == null ? 0 : reallocatedSectors)
                + (uncorrectableErrors == null ? 0 : uncorrectableErrors);
    }
}
