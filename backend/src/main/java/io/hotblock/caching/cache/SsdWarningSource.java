package io.hotblock.caching.cache;

import io.hotblock.storage.disk.Disk;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.UUID;

/** Knows what speaks against SSDs as a cache. It is implemented elsewhere, so that caches need not know of SMART. */
public interface SsdWarningSource {
    /** {@code disks} are the SSD, or the two sides of a mirror. */
    @Schema(name = "SsdWarning")
    record Warning(
            @Schema(allowableValues = {"low-endurance", "unhealthy-ssd", "mirror-wears-together"})
            String code,

            String detail,
            List<UUID> disks) {}

    /** In a mirror, {@code ssds} pair up in their order. Waits for no disk. */
    List<Warning> warnings(List<Disk> ssds, boolean mirror);
}
