package io.hotblock.virtualdisk;

import io.hotblock.engine.CacheMode;
import io.hotblock.engine.Health;
import io.hotblock.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A virtual disk as the API shows it. It has one of {@code pool}, {@code adoptDisk} and {@code rbd}.
 *
 * @param loadingProgress from 0 to 1 while it waits for its cache's dirty data to load
 * @param needsDiskConfirmation it is offline because the disk at its path is not known to be the adopted one
 */
@Schema(name = "VirtualDisk")
public record VirtualDiskView(
        UUID id,
        String name,
        long sizeBytes,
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
        String etag)
        implements Tagged {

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
