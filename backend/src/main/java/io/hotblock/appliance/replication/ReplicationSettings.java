package io.hotblock.appliance.replication;

import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.snapshot.Retention;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where and how a virtual disk is replicated.
 *
 * @param pool the peer's pool in which the first run makes the replica
 * @param everyMinutes without it, runs start only on request
 * @param bytesPerSecond of compressed data
 * @param keep which snapshots the replica keeps; by default the last 12, 7 daily and 4 weekly ones
 */
record ReplicationSettings(
        @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String peer,

        @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
        String pool,

        @Nullable @Min(1) @Max(366 * 24 * 60) Integer everyMinutes,
        @Nullable @Min(64 << 10) Long bytesPerSecond,
        @Nullable @Valid Retention keep) {

    ReplicationSettings {
        keep = Objects.requireNonNullElse(keep, new Retention(12, 7, 4, 0));
    }
}
