package io.hotblock.storage.pool;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.storage.disk.Media;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A pool as the API shows it. The figures that may be null are unknown while it cannot be opened.
 *
 * @param raid that of its first group
 * @param usedBytes its capacity, less what is free and less a group that is being removed
 * @param provisionedBytes the sum of its virtual disks' sizes
 * @param snapshotBytes the part of {@code usedBytes} that only snapshots need
 * @param retiredBytes the part that deleted virtual disks still take, for the sake of their clones
 * @param overcommitted whether its thin virtual disks could need more than is free
 * @param daysUntilFull at the pace of the last week; null unless it is overcommitted and filling
 * @param disks those of all its groups
 * @param spareFailures how many more disks it is sure to survive
 * @param memberBytes the least size of a spare
 * @param repairedBytes unreadable or failing its checksum, and rewritten, since it was opened
 * @param checksumCoverage from 0 to 1; only a pool from an earlier release has less than 1
 * @param checksumsLackRoom the coverage does not rise, since the pool has no room for more checksums
 * @param damage the first hundred ranges that hosts cannot read
 * @param damagedBytes all that is lost or undecided
 * @param olderCopies whether it is offline because its disks have missed writes
 * @param defaultCacheError why new virtual disks cannot have that cache just now
 * @param awaitingDefaultCache how many were made without it, and get it as soon as they can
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
        @Nullable Long usedBytes,
        @Nullable Long provisionedBytes,
        @Nullable Long snapshotBytes,
        @Nullable Long retiredBytes,
        boolean overcommitted,
        @Nullable Long daysUntilFull,
        List<UUID> disks,
        boolean simulated,
        int spareFailures,
        long memberBytes,
        long repairedBytes,
        long repairedMetadataPages,
        @Nullable Double checksumCoverage,
        boolean checksumsLackRoom,
        List<Group> groups,
        List<Member> members,
        @Nullable Rebuild rebuild,
        List<UUID> spares,
        int scrubEveryDays,
        Scrub scrub,
        List<Damage> damage,
        long damagedBytes,
        long lostBytes,
        long undecidedBytes,
        boolean olderCopies,
        List<MoveRemains> moveRemains,
        @Nullable CacheRequest defaultCache,
        @Nullable String defaultCacheError,
        int awaitingDefaultCache,
        String etag)
        implements Tagged {

    /**
     * One RAID group.
     *
     * @param media ssd if all of its disks are
     * @param memberBytes the least size of a replacement
     * @param removalProgress from 0 to 1; null unless it is being removed
     */
    @Schema(name = "PoolGroup")
    public record Group(
            int id,
            String raid,
            Media media,
            Health state,
            List<UUID> disks,
            long capacityBytes,
            @Nullable Long usedBytes,
            long memberBytes,
            int spareFailures,
            @Nullable Double rebuildProgress,
            @Nullable Double removalProgress) {}

    /**
     * One disk of a group.
     *
     * @param replacement the disk that it is being copied to
     * @param checksumErrors the pages that it has had wrong since it joined
     */
    @Schema(name = "PoolMember")
    public record Member(
            UUID id, MemberState state, @Nullable UUID replacement, long checksumErrors) {}

    /**
     * What a move that was cut short has left, and that waits for the move's other end to be imported or to come online.
     *
     * @param id the virtual disk's
     * @param arriving whether it is the copy, and not the original
     */
    public record MoveRemains(UUID id, String name, boolean arriving, long usedBytes) {}

    /**
     * A range that cannot be read.
     *
     * @param snapshot the newest snapshot that has it, if the virtual disk itself has newer data there
     * @param disks those that disagree on an undecided range
     */
    @Schema(name = "PoolDamage")
    public record Damage(
            @Nullable String virtualDisk,
            @Nullable String snapshot,
            long offsetBytes,
            long lengthBytes,
            Kind kind,
            List<UUID> disks) {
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
            ScrubSchedule.@Nullable Result last,
            @Nullable Instant nextAt) {}
}
