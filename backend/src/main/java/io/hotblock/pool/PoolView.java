package io.hotblock.pool;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.engine.Health;
import io.hotblock.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A pool as the API shows it. {@code freeBytes} is unknown while it cannot be opened.
 *
 * @param spareFailures how many more disks it is sure to survive
 * @param memberBytes the least size of a replacement or a spare
 * @param repairedBytes unreadable and rewritten, since it was opened
 * @param damage the first hundred ranges that hosts cannot read
 * @param damagedBytes all that is lost or undecided
 * @param olderCopies whether it is offline because its disks have missed writes
 */
@Schema(name = "Pool")
public record PoolView(
        UUID id,
        String name,
        String raid,
        Health state,
        @Nullable String error,
        long capacityBytes,
        @Nullable Long freeBytes,
        List<UUID> disks,
        boolean simulated,
        int spareFailures,
        long memberBytes,
        long repairedBytes,
        List<Pool.Member> members,
        @Nullable Rebuild rebuild,
        List<UUID> spares,
        int scrubEveryDays,
        Scrub scrub,
        List<Damage> damage,
        long damagedBytes,
        long lostBytes,
        long undecidedBytes,
        boolean olderCopies,
        String etag)
        implements Tagged {
    /** {@code disks} are those that disagree on an undecided range. */
    @Schema(name = "PoolDamage")
    public record Damage(
            @Nullable String virtualDisk, long offsetBytes, long lengthBytes, Kind kind, List<UUID> disks) {
        public enum Kind {
            @JsonProperty("lost")
            LOST,
            @JsonProperty("undecided")
            UNDECIDED
        }
    }

    /** With an {@code error} it is stuck, and is tried again by itself. */
    @Schema(name = "PoolRebuild")
    public record Rebuild(double progress, @Nullable String error) {}

    /** {@code progress} is null unless one is running. */
    @Schema(name = "PoolScrub")
    public record Scrub(
            @Nullable Double progress,
            ScrubPlan.@Nullable Result last,
            @Nullable Instant nextAt) {}
}
