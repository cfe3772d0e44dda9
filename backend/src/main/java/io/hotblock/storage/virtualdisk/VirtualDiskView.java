package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Reply.Health;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk as the API shows it. It has one of {@code pool}, {@code adoptDisk} and {@code rbd}.
 *
 * @param exportName the name that it was made with, which its NBD export and its iSCSI target keep
 * @param usedBytes what it takes of its pool; null outside a pool, and while that cannot be opened
 * @param loadingProgress from 0 to 1 while it waits for its cache's dirty data to load
 * @param needsDiskConfirmation it is offline because the disk at its path is not known to be the adopted one
 * @param snapshots how many it has; null while its pool cannot be opened
 * @param snapshotBytes the part of {@code usedBytes} that only its snapshots need
 * @param reservedBytes what its pool keeps free besides, so that writes after a snapshot cannot fail
 * @param lockedUntil it cannot be deleted before then, because of a locked snapshot
 * @param clones the names of the clones of its snapshots
 * @param readOnly it is a replica
 * @param rollbackProgress from 0 to 1 while it is being rolled back, and therefore offline
 * @param loop the index of the engine loop that has it; null while it is closed
 * @param defaultCacheError why it still waits for its pool's default cache
 */
@Schema(name = "VirtualDisk")
public record VirtualDiskView(
        UUID id,
        String name,
        String exportName,
        long sizeBytes,
        boolean thin,
        Limits limits,
        @Nullable Long usedBytes,
        Health state,
        @Nullable String error,
        @Nullable String pool,
        @Nullable UUID adoptDisk,
        @Nullable RbdSummary rbd,
        boolean exclusive,
        boolean simulated,
        @Nullable Double loadingProgress,
        @Nullable CacheSummary cache,
        boolean needsDiskConfirmation,
        @Nullable Move move,
        @Nullable Integer snapshots,
        long snapshotBytes,
        long reservedBytes,
        @Nullable Instant lockedUntil,
        boolean hasSnapshotSchedule,
        @Nullable Origin cloneOf,
        List<String> clones,
        boolean readOnly,
        @Nullable Double rollbackProgress,
        @Nullable Integer loop,
        @Nullable String defaultCacheError,
        String etag)
        implements Tagged {

    /**
     * The snapshot that a clone began as.
     *
     * @param deleted the snapshot is gone, perhaps with its virtual disk, and the pool keeps what the clone needs of it
     * @param pending some of its data is still dirty in its virtual disk's cache
     * @param hasLoss such data was lost, so the clone may hold older data in places
     */
    @Schema(name = "CloneOrigin")
    public record Origin(String virtualDisk, String snapshot, boolean deleted, boolean pending, boolean hasLoss) {}

    /** {@code progress} is null if the move was cut short, and it is not yet known how it ended. */
    @Schema(name = "VirtualDiskMove")
    public record Move(String pool, @Nullable Double progress) {}

    /** With {@code lockLost} it stays offline until an admin takes the lock again. */
    public record RbdSummary(String config, String user, String pool, String image, boolean lockLost) {}

    /** {@code dirtyBytes} is null while the cache cannot be read. */
    public record CacheSummary(
            String ioType,
            Health state,
            long capacityBytes,
            List<UUID> disks,
            @Nullable String sharedCache,
            CacheMode mode,
            boolean mirror,
            CacheMode activeMode,
            @Nullable Long dirtyBytes,
            boolean hasLoss) {}
}
