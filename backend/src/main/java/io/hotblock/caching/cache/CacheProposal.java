package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * A request for a cache, with what the engine makes of it.
 *
 * @param shared the shared cache that it names or would make, or null
 * @param base the cache that it would replace, or null
 * @param broken the SSDs of that cache that are not online
 * @param pins what is pinned in that cache, and stays so
 * @param pinnedBytes what that takes in the blocks of the new cache; 0 without a plan
 * @param largestSizeBytes what the SSDs can hold; 0 if that is unknown
 * @param plan null if no such cache can be laid out
 * @param outcome its record, null without a plan
 * @param flaw why it cannot, unless that is the number of SSDs
 */
public record CacheProposal(
        VirtualDisk virtualDisk,
        CacheRequest request,
        CacheSettings settings,
        List<Disk> ssds,
        SharedCache shared,
        RecordedCache base,
        Set<UUID> broken,
        List<Extent> pins,
        long pinnedBytes,
        long largestSizeBytes,
        CachePlan plan,
        RecordedCache outcome,
        Refusal flaw) {

    DiskUse use() {
        return new DiskUse(DiskUse.Role.CACHE, virtualDisk.id(), virtualDisk.name());
    }

    List<Long> ssdSizesBytes() {
        return ssds.stream().map(Disk::sizeBytes).toList();
    }

    boolean makesShared() {
        return request.newSharedCache() != null;
    }

    /** Whether the new shared cache is made of this own cache, which keeps what it holds. */
    boolean convertsFrom(RecordedCache cache) {
        return makesShared()
                && cache != null
                && cache.sharedCache() == null
                && !Collections.disjoint(cache.disks(), request.ssds());
    }

    /** Whether it is for a shared cache that exists, and so has passed the rules for its SSDs. */
    boolean joinsShared() {
        return request.sharedCache() != null;
    }

    long countedGb() {
        if (joinsShared()) {
            return 0;
        }
        return shared != null
                ? CacheLimit.countedGb(shared)
                : CacheLimit.countedGb(ssdSizesBytes(), request.sizeBytes(), request.mirrors());
    }

    boolean hasMember(UUID ssd) {
        return base != null && base.disks().contains(ssd);
    }

    /** Only with a plan. */
    boolean changesType() {
        return base != null && !base.hasType(settings.ioType(), plan.geometry());
    }

    /** Whether it takes a standing cache into, out of or between shared caches. */
    boolean moves() {
        return base != null && (makesShared() || !Objects.equals(base.sharedCache(), settings.sharedCache()));
    }
}
