package io.hotblock.monitoring.health;

import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskEvents.DiskUnregistered;
import io.hotblock.storage.disk.Media;
import io.hotblock.web.etag.Conditions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** The ratings that admins have stated, by disk. */
@Component
class SsdRatings {
    private final PerDiskRecords<SsdRating> ratings;

    SsdRatings(ConfigTables tables) {
        ratings = new PerDiskRecords<>(tables, "rating", SsdRating.class);
    }

    Map<UUID, SsdRating> all() {
        return ratings.all();
    }

    /** The disk need not be registered yet. */
    void restore(UUID disk, SsdRating rating) {
        ratings.put(disk, rating.checked());
    }

    Optional<SsdRating> of(UUID disk) {
        return ratings.of(disk);
    }

    /** What the ETag of a disk's health covers. */
    static List<?> settings(UUID disk, @Nullable SsdRating rating) {
        return Arrays.asList(disk, rating);
    }

    synchronized void ifUnchanged(UUID disk, Conditions conditions, Runnable change) {
        conditions.require("The rating", settings(disk, of(disk).orElse(null)));
        change.run();
    }

    void state(Disk disk, SsdRating rating) {
        SsdRating checked = rating.checked();
        if (disk.media() != Media.SSD) {
            throw disk.refusal("not-an-ssd", "is not an SSD. If it is one, set its media to \"ssd\".");
        }
        ratings.put(disk.id(), checked);
    }

    void withdraw(UUID disk) {
        ratings.remove(disk);
    }

    @EventListener
    void forget(DiskUnregistered event) {
        withdraw(event.id());
    }
}
