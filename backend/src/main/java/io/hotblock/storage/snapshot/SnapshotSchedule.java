package io.hotblock.storage.snapshot;

import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * When a virtual disk's snapshots are taken, and which of those are kept. Time is cut into periods of {@code everyMinutes},
 * counted from 1970 in UTC, and each period gets one snapshot.
 */
@Schema(name = "SnapshotScheduleRequest")
record SnapshotSchedule(
        @NotNull @Min(1) @Max(SnapshotSchedule.LONGEST_MINUTES)
        Integer everyMinutes,

        @NotNull @Valid Retention keep) {
    static final int LONGEST_MINUTES = 366 * 24 * 60;

    /** Empty for a label's text that is no schedule. */
    static Optional<SnapshotSchedule> parse(String text) {
        if (text.isEmpty()) {
            return Optional.empty();
        }
        try {
            return Optional.ofNullable(JsonMapper.shared().readValue(text, SnapshotSchedule.class))
                    .filter(read -> read.everyMinutes != null && read.everyMinutes > 0 && read.keep != null);
        } catch (JacksonException unreadable) {
            return Optional.empty();
        }
    }

    String text() {
        return JsonMapper.shared().writeValueAsString(this);
    }

    /** When the period began that holds {@code time}. */
    Instant periodOf(Instant time) {
        return Instant.ofEpochSecond(time.getEpochSecond() - Math.floorMod(time.getEpochSecond(), everyMinutes * 60L));
    }

    /** Periods that were missed are not made up for. */
    boolean isDue(@Nullable Instant lastAt, Instant now) {
        return lastAt == null || !periodOf(lastAt).equals(periodOf(now));
    }

    Instant nextAt(@Nullable Instant lastAt, Instant now) {
        return isDue(lastAt, now) ? now : periodOf(now).plus(Duration.ofMinutes(everyMinutes));
    }
}
