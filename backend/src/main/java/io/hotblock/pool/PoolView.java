package io.hotblock.pool;

import io.hotblock.engine.Health;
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
        Scrub scrub) {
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
