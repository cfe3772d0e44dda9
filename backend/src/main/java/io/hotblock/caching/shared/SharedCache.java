package io.hotblock.caching.shared;

import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.virtualdisk.CacheRequest;
import java.util.List;
import java.util.UUID;

/**
 * What is recorded of a shared cache.
 *
 * @param sizeBytes null if it takes its SSDs whole, as far as it may
 * @param bytesPerSsd what the engine uses of each SSD
 * @param countedBytesPerSsd what each SSD counts towards the system's limit
 * @param growthPending it has yet to take the room that its last change of SSDs may have brought
 */
public record SharedCache(
        UUID id,
        String name,
        boolean mirror,
        Long sizeBytes,
        long bytesPerSsd,
        long countedBytesPerSsd,
        List<UUID> disks,
        boolean growthPending) {

    public DiskUse use() {
        return new DiskUse(DiskUse.Role.SHARED_CACHE, id, name);
    }

    /** How many pairs it has, or SSDs without a mirror. */
    public int groups() {
        return disks.size() / (mirror ? 2 : 1);
    }

    public long capacityBytes() {
        return bytesPerSsd * groups();
    }

    public CacheSettings settingsFor(CacheRequest request) {
        return request.settingsIn(id, mirror);
    }

    /** Each SSD gives what the others do, so the size follows their number and their pairing. */
    SharedCache withDisks(List<UUID> newDisks, boolean newMirror) {
        var moved =
                new SharedCache(id, name, newMirror, null, bytesPerSsd, countedBytesPerSsd, newDisks, growthPending);
        return sizeBytes == null ? moved : moved.withSize(sizeBytes * moved.groups() / groups());
    }

    SharedCache withSize(Long newSizeBytes) {
        return new SharedCache(id, name, mirror, newSizeBytes, bytesPerSsd, countedBytesPerSsd, disks, growthPending);
    }

    SharedCache withName(String newName) {
        return new SharedCache(id, newName, mirror, sizeBytes, bytesPerSsd, countedBytesPerSsd, disks, growthPending);
    }

    SharedCache withGrowthPending(boolean isPending) {
        return new SharedCache(id, name, mirror, sizeBytes, bytesPerSsd, countedBytesPerSsd, disks, isPending);
    }

    /** With as much of each SSD as {@code plan} takes. */
    SharedCache laidOutAs(SharedCache plan) {
        return new SharedCache(
                id, name, mirror, sizeBytes, plan.bytesPerSsd, plan.countedBytesPerSsd, disks, growthPending);
    }

    SharedCache following(SharedCacheStatus status) {
        SharedCache moved =
                withDisks(status.disks().stream().map(DiskStatus::id).toList(), status.mirror());
        if (status.bytesPerSsd() == bytesPerSsd) {
            return moved;
        }
        Long newSizeBytes = sizeBytes == null ? null : status.capacityBytes();
        return new SharedCache(
                id,
                name,
                moved.mirror,
                newSizeBytes,
                status.bytesPerSsd(),
                status.bytesPerSsd(),
                moved.disks,
                growthPending);
    }
}
