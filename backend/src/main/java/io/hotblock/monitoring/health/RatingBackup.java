package io.hotblock.monitoring.health;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.storage.disk.Disks;
import jakarta.validation.constraints.NotNull;
import java.util.Map;
import java.util.UUID;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The endurance that admins have stated for SSDs. */
@Component
@Order(80)
class RatingBackup implements BackupPart<RatingBackup.Saved> {
    private final SsdRatings ratings;
    private final Disks disks;

    record Saved(@NotNull Map<UUID, @NotNull SsdRating> ratings) {}

    RatingBackup(SsdRatings ratings, Disks disks) {
        this.ratings = ratings;
        this.disks = disks;
    }

    @Override
    public String name() {
        return "ssdRatings";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(ratings.all());
    }

    @Override
    public void check(Saved saved) {
        saved.ratings().values().forEach(SsdRating::checked);
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        saved.ratings()
                .forEach((disk, rating) -> restoration.attempt(
                        "rating of SSD " + disks.nameOf(disk), () -> ratings.restore(disk, rating)));
    }
}
