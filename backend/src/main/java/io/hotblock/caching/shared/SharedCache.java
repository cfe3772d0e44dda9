package io.hotblock.caching.shared;

import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.storage.disk.DiskUse;
import java.util.List;
import java.util.UUID;

/**
 * What is recorded of a shared cache.
 *
 * @param sizeBytes null if it took its SSDs whole
 * @param bytesPerSsd what the engine uses of each SSD
 * @param countedBytesPerSsd what each SSD counts towards the system's limit
 */
public record SharedCache(
        UUID id,
        String name,
        boolean mirror,
        Long sizeBytes,
        long bytesPerSsd,
        long countedBytesPerSsd,
        List<UUID> disks) {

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

    /** Each SSD gives what the others do, so the size follows their number. */
    SharedCache withDisks(List<UUID> newDisks) {
        Long newSizeBytes = sizeBytes == null ? null : sizeBytes * newDisks.size() / disks.size();
        return new SharedCache(id, name, mirror, newSizeBytes, bytesPerSsd, countedBytesPerSsd, newDisks);
    }

    SharedCache following(SharedCacheStatus status) {
        SharedCache moved =
                withDisks(status.disks().stream().map(DiskStatus::id).toList());
        return new SharedCache(
                id,
                name,
                status.mirror(),
                moved.sizeBytes,
                status.bytesPerSsd(),
                Math.max(countedBytesPerSsd, status.bytesPerSsd()),
                moved.disks);
    }
}
