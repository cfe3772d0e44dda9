package io.hotblock.appliance.replication;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.storage.snapshot.Retention;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk's replication as the API shows it.
 *
 * @param job that of the run under way
 * @param snapshot the newest that the replica is known to have
 * @param lagSeconds the age of that, or of this setting before the first whole run
 * @param error why the last run failed
 */
@Schema(name = "Replication")
record ReplicationView(
        String virtualDisk,
        String peer,
        String pool,
        @Nullable Integer everyMinutes,
        @Nullable Long bytesPerSecond,
        Retention keep,
        State state,
        @Nullable UUID job,
        @Nullable String snapshot,
        @Nullable Instant snapshotCreatedAt,
        long lagSeconds,
        @Nullable Instant lastRunAt,
        @Nullable Long lastSentBytes,
        @Nullable Instant nextRunAt,
        Replication.@Nullable Failure error,
        String etag)
        implements Tagged {

    enum State {
        @JsonProperty("new")
        NEW,
        @JsonProperty("running")
        RUNNING,
        @JsonProperty("idle")
        IDLE,
        @JsonProperty("failed")
        FAILED
    }
}
