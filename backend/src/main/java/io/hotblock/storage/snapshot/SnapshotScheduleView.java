package io.hotblock.storage.snapshot;

import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A schedule as the API shows it.
 *
 * @param lastAt when it last took a snapshot
 * @param nextAt null while the virtual disk is a replica, which takes none
 * @param error why the last attempt failed; it is tried again every 30 seconds
 */
@Schema(name = "SnapshotSchedule")
record SnapshotScheduleView(
        int everyMinutes,
        Retention keep,
        @Nullable Instant lastAt,
        @Nullable Instant nextAt,
        @Nullable String error,
        String etag)
        implements Tagged {}
