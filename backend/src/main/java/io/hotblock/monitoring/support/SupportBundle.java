package io.hotblock.monitoring.support;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.UUID;

/**
 * A bundle that can be downloaded.
 *
 * @param saved false for one that the data folder could not take, which lasts until the next such one or a stop
 */
public record SupportBundle(UUID id, Instant created, boolean masked, long sizeBytes, boolean saved) {
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);

    /** The name to give the zip outside the appliance. */
    public static String fileName(Instant created) {
        return "hotblock-support-" + STAMP.format(created) + ".zip";
    }
}
