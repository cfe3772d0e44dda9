package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format.CacheMode;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A cache as its label last described it, so that it counts while its virtual disk is offline. A share of a shared cache is recorded at the largest that it may become. */
public record RecordedCache(
        CacheSettings settings, Geometry geometry, List<UUID> disks, long capacityBytes, long memoryBytes) {

    public static RecordedCache planned(CacheSettings settings, List<UUID> disks, CachePlan plan) {
        return new RecordedCache(settings, plan.geometry(), disks, plan.capacityBytes(), plan.memoryBytes());
    }

    /** Null if it has SSDs of its own. */
    public UUID sharedCache() {
        return settings.sharedCache();
    }

    /** What it holds at most for now. {@code status} is empty while its virtual disk is closed. */
    public long presentCapacityBytes(Optional<CacheStatus> status) {
        return sharedCache() == null
                ? capacityBytes
                : status.map(CacheStatus::capacityBytes).orElse(0L);
    }

    /** Null while that is unknown: it may hold dirty data, and is not loaded. */
    public @Nullable Long dirtyBytes(Optional<CacheStatus> status) {
        if (status.map(CacheStatus::isOutOfReach).orElse(settings.writesBack())) {
            return null;
        }
        return status.map(CacheStatus::dirtyBytes).orElse(0L);
    }

    public boolean hasType(String ioType, Geometry ofGeometry) {
        return settings.ioType().equals(ioType) && geometry.equals(ofGeometry);
    }

    RecordedCache inWriteBack() {
        return new RecordedCache(settings.withMode(CacheMode.WRITE_BACK), geometry, disks, capacityBytes, memoryBytes);
    }

    static RecordedCache of(CacheStatus status) {
        return status == null
                ? null
                : new RecordedCache(
                        status.settings(),
                        status.geometry(),
                        status.disks().stream().map(DiskStatus::id).toList(),
                        status.capacityBytes(),
                        status.memoryBytes());
    }
}
