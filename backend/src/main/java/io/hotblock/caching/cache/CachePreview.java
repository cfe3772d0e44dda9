package io.hotblock.caching.cache;

import io.hotblock.platform.problem.Refusal;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a request for a cache would come to. A figure is null when the request is too faulty to tell.
 *
 * @param countedBytes what this cache would count towards the system's limit
 * @param systemUsedBytes what all other caches count
 */
record CachePreview(
        boolean allowed,
        List<Finding> refusals,
        List<Finding> warnings,
        @Nullable Long capacityBytes,
        @Nullable Long largestSizeBytes,
        int maxSsds,
        long countedBytes,
        long systemUsedBytes,
        long systemLimitBytes,
        @Nullable Long memoryNeededBytes,
        long memoryAvailableBytes,
        @Nullable Double warmUpSeconds,
        List<DiskChoice> disks) {

    record Finding(String code, String detail, @Nullable String field) {
        static Finding of(Refusal refusal) {
            return new Finding(refusal.code(), refusal.detail(), (String)
                    refusal.properties().get("field"));
        }
    }

    /** {@code reason} says why the disk cannot be chosen, or what a wipe would destroy. */
    record DiskChoice(
            UUID id,
            boolean selectable,
            boolean needsWipe,
            @Nullable Finding reason) {}
}
