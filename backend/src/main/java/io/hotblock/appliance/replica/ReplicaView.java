package io.hotblock.appliance.replica;

import io.hotblock.storage.snapshot.Retention;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A replica as the API shows it. Its source is null after a demotion, until a run claims it.
 *
 * @param token the name of the replication token that it belongs to
 * @param snapshot its newest, which hosts read and a promotion keeps
 * @param lagSeconds the age of that
 * @param receivingProgress from 0 to 1: how much of an unfinished run is durable
 */
@Schema(name = "Replica")
public record ReplicaView(
        String virtualDisk,
        @Nullable String sourceName,
        @Nullable String sourceAddress,
        @Nullable String token,
        @Nullable Retention keep,
        @Nullable Integer everyMinutes,
        @Nullable String snapshot,
        @Nullable Instant snapshotCreatedAt,
        @Nullable Long lagSeconds,
        @Nullable Double receivingProgress,
        String etag)
        implements Tagged {}
