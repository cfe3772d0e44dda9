package io.hotblock.monitoring.health;

import io.hotblock.monitoring.health.HealthView.Concern;
import io.hotblock.monitoring.health.HealthView.Status;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Drive;
import io.hotblock.storage.disk.Drives;
import io.hotblock.storage.disk.Media;
import io.hotblock.web.etag.ETags;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** Each disk's health by its last SMART reading and surface scan. Answers from memory, and asks no drive. */
@Component
class DiskHealth {
    private final Disks disks;
    private final Drives drives;
    private final SmartReadings readings;
    private final SsdRatings ratings;
    private final TestResults results;
    private final ETags tags;
    private final Clock clock;

    DiskHealth(
            Disks disks,
            Drives drives,
            SmartReadings readings,
            SsdRatings ratings,
            TestResults results,
            ETags tags,
            Clock clock) {
        this.disks = disks;
        this.drives = drives;
        this.readings = readings;
        this.ratings = ratings;
        this.results = results;
        this.tags = tags;
        this.clock = clock;
    }

    List<HealthView> all() {
        return disks.all().stream().map(this::of).toList();
    }

    HealthView of(Disk disk) {
        Instant now = clock.instant();
        SmartHistory history = readings.history(disk.id()).orElse(null);
        String reason = readings.whyNotCurrent(disk).orElse(null);
        long driveBytes = drives.of(disk).map(Drive::sizeBytes).orElse(disk.sizeBytes());
        SsdRating rating = ratings.of(disk.id()).orElse(null);
        Endurance endurance = disk.media() == Media.SSD ? Endurance.of(Math.max(1, driveBytes), rating, history) : null;

        List<Concern> concerns = new ArrayList<>();
        if (history != null) {
            HealthThresholds.failure(disk.path(), history.reading()).ifPresent(concerns::add);
        }
        long unreadableBytes =
                results.scan(disk.id()).map(SurfaceScan::unreadableBytes).orElse(0L);
        HealthThresholds.errors(disk.path(), history, unreadableBytes, now).ifPresent(concerns::add);
        // Damage lasts, but an old temperature says nothing.
        if (history != null && reason == null) {
            HealthThresholds.heat(disk.path(), history).ifPresent(concerns::add);
        }
        if (endurance != null) {
            HealthThresholds.wear(disk.path(), endurance, disk.use() != null, now)
                    .ifPresent(concerns::add);
        }
        return new HealthView(
                disk.id(),
                disk.path(),
                status(concerns, reason == null),
                reason,
                history == null ? null : history.readAt(),
                history == null ? null : history.reading(),
                endurance,
                concerns,
                tags.of(SsdRatings.settings(disk.id(), rating)));
    }

    private static Status status(List<Concern> concerns, boolean current) {
        if (concerns.stream().anyMatch(Concern::critical)) {
            return Status.FAILING;
        }
        if (!concerns.isEmpty()) {
            return Status.WARNING;
        }
        return current ? Status.GOOD : Status.UNKNOWN;
    }
}
