package io.hotblock.storage.snapshot;

import io.hotblock.web.etag.Tagged;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot as the API shows it.
 *
 * @param id a joint snapshot has the same on all its virtual disks
 * @param uniqueBytes what deleting it alone would free; until that has been measured, the most that it could be
 * @param lockedUntil null unless it is locked
 * @param pending some of its data is still dirty in the virtual disk's cache, and would be lost with that
 * @param hasLoss such a loss was accepted, so it may hold older data in places
 */
@Schema(name = "Snapshot")
public record SnapshotView(
        UUID id,
        String name,
        String virtualDisk,

        @Schema(allowableValues = {"manual", "schedule", "replication", "rollback"})
        String kind,

        Instant createdAt,
        long sizeBytes,
        long uniqueBytes,
        boolean locked,
        @Nullable Instant lockedUntil,
        boolean pending,
        boolean hasLoss,
        List<String> clones,
        String etag)
        implements Tagged {}
