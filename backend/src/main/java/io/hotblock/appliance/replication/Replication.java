package io.hotblock.appliance.replication;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the store records of a virtual disk that is replicated. No run rests on it for what to send: that follows from the
 * snapshots on both sides.
 *
 * @param since when it was set for this peer
 * @param mayReverse until the peer has taken an offer. So only a newly set replication can demote a former source.
 * @param delivered the newest snapshot that the peer is known to have
 */
record Replication(
        UUID virtualDisk,
        ReplicationSettings settings,
        Instant since,
        boolean mayReverse,
        @Nullable Delivered delivered,
        @Nullable LastRun lastRun) {

    private static final Duration RETRY = Duration.ofMinutes(5);

    record Delivered(UUID id, String name, Instant createdAt) {}

    record LastRun(
            Instant started,
            Instant ended,
            long sentBytes,
            @Nullable Failure failure) {}

    @Schema(name = "ReplicationFailure")
    record Failure(String code, String detail) {}

    Replication with(ReplicationSettings changed) {
        return new Replication(virtualDisk, changed, since, mayReverse, delivered, lastRun);
    }

    Replication with(Delivered newest) {
        return new Replication(virtualDisk, settings, since, mayReverse, newest, lastRun);
    }

    Replication with(LastRun run) {
        return new Replication(virtualDisk, settings, since, mayReverse, delivered, run);
    }

    Replication accepted() {
        return new Replication(virtualDisk, settings, since, false, delivered, lastRun);
    }

    @Nullable
    Failure failure() {
        return lastRun == null ? null : lastRun.failure();
    }

    /** How much would be lost with this appliance. Before the first whole run, it counts from the setting. */
    Duration lag(Instant now) {
        Duration lag = Duration.between(delivered == null ? since : delivered.createdAt(), now);
        return lag.isNegative() ? Duration.ZERO : lag;
    }

    /** Empty without a schedule. A clock that was set back delays nothing. */
    Optional<Instant> nextRun(Instant now) {
        return Optional.ofNullable(settings.everyMinutes())
                .map(Duration::ofMinutes)
                .map(interval -> {
                    if (lastRun == null || lastRun.started().isAfter(now)) {
                        return now;
                    }
                    return failure() == null
                            ? lastRun.started().plus(interval)
                            : lastRun.ended().plus(Collections.min(List.of(interval, RETRY)));
                });
    }
}
