package io.hotblock.caching.shared;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Reply.Health;
import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A shared cache as the API shows it.
 *
 * @param usedBytes what its virtual disks hold of it; more than its capacity until a shrink is done
 * @param originBytes the part of that which holds what clones have in common
 * @param largestSizeBytes what its SSDs could give
 * @param growthError why it takes less than that, although no size is stated
 * @param defaultFor the pools whose default cache it is
 * @param unreservedBytes what its virtual disks' minimum shares leave of its capacity
 * @param fullDisks those of its SSDs that are files on a full file system, so that making room cures them
 * @param absentVirtualDisks those that have space in it but are not known here, such as before their import
 */
@Schema(name = "SharedCache")
public record SharedCacheView(
        UUID id,
        String name,
        List<UUID> disks,
        boolean mirror,
        @Nullable Long sizeBytes,
        long capacityBytes,
        long usedBytes,
        long originBytes,
        long largestSizeBytes,
        @Nullable String growthError,
        long unreservedBytes,
        long countedBytes,
        Health state,
        @Nullable String error,
        List<UUID> failedDisks,
        List<UUID> fullDisks,
        List<String> defaultFor,
        List<Tenant> virtualDisks,
        List<AbsentTenant> absentVirtualDisks,
        String etag)
        implements Tagged {

    public record AbsentTenant(UUID id, String name, long heldBytes) {}

    public record Tenant(
            String name,
            String ioType,
            CacheMode mode,
            Health state,
            long shareBytes,
            @Nullable Long minShareBytes,
            @Nullable Long maxShareBytes,
            long cachedBytes,
            @Nullable Long dirtyBytes) {}
}
