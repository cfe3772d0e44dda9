package io.hotblock.virtualdisk;

import io.hotblock.engine.CacheMode;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Geometry;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import java.util.List;
import java.util.UUID;

/** A cache as its label last described it, so that it counts while its virtual disk is offline. */
public record RecordedCache(
        CacheSettings settings, Geometry geometry, List<UUID> disks, long capacityBytes, long memoryBytes) {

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
