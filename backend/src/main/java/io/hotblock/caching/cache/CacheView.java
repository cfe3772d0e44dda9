package io.hotblock.caching.cache;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.WearBudget;
import io.hotblock.storage.virtualdisk.CacheRequest.CustomIoType;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A cache as the API shows it: what was asked for, then what came of it.
 *
 * @param loadingProgress from 0 to 1 while its clean index loads, behind hosts' requests
 * @param dirtyBytes null while that is unknown: it may hold dirty data, and is not loaded
 * @param wearBudget the one in force, stated or from the ratings; null if there is none, or the virtual disk is offline
 * @param fullDisks those of the failed SSDs that are files on a full file system, so that making room cures them
 * @param capacityBytes that of a share follows its use, up to {@code largestCapacityBytes}
 */
@Schema(name = "Cache")
record CacheView(
        String ioType,
        List<UUID> disks,
        @Nullable String sharedCache,
        @Nullable Long minShareBytes,
        @Nullable Long maxShareBytes,
        @Nullable CustomIoType custom,
        CacheMode mode,
        boolean mirror,
        boolean acceptUnprotected,
        @Nullable Long sizeBytes,
        @Nullable Long sequentialBypassBytes,
        int dirtyLimitPercent,
        @Nullable Long writeBackBytesPerSecond,
        @Nullable Long wearBudgetBytesPerDay,
        Geometry geometry,
        Health state,
        @Nullable String error,
        CacheMode activeMode,
        @Nullable Double loadingProgress,
        @Nullable Long dirtyBytes,
        long dirtyLimitBytes,
        @Nullable WearBudget wearBudget,
        boolean hasLoss,
        List<List<UUID>> groups,
        List<UUID> failedDisks,
        List<UUID> fullDisks,
        long capacityBytes,
        long largestCapacityBytes,
        long pinnedBytes,
        long countedBytes,
        long memoryBytes,
        String etag)
        implements Tagged {}
