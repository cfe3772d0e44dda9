package io.hotblock.caching.replay;

import org.jspecify.annotations.Nullable;

/**
 * What the user says of a trace. Whatever is null is told from the trace.
 *
 * @param device the only one to replay
 * @param deviceColumn the name or the number, from 1, of the column that names devices; or {@code none}
 */
public record TraceOptions(
        @Nullable String device,
        @Nullable String deviceColumn,
        @Nullable Long offsetUnitBytes,
        @Nullable Long lengthUnitBytes) {

    boolean describesColumns() {
        return deviceColumn != null || offsetUnitBytes != null || lengthUnitBytes != null;
    }
}
