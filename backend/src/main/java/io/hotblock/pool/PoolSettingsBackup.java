package io.hotblock.pool;

import io.hotblock.backup.BackupPart;
import io.hotblock.backup.Restoration;
import io.hotblock.disk.Disk;
import io.hotblock.disk.Disks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Spares and scrub schedules, which are not in the pools' labels. */
@Component
@Order(40)
class PoolSettingsBackup implements BackupPart<PoolSettingsBackup.Saved> {
    private final Pools pools;
    private final PoolAdmin admin;
    private final Disks disks;

    record Saved(@NotNull List<@Valid Settings> pools) {}

    record Settings(
            @NotNull UUID pool,
            @Min(0) @Max(PoolRoutes.MAX_SCRUB_DAYS) int scrubEveryDays,
            @NotNull List<@Valid Spare> spares) {}

    record Spare(@NotNull UUID id, @NotNull String path) {}

    PoolSettingsBackup(Pools pools, PoolAdmin admin, Disks disks) {
        this.pools = pools;
        this.admin = admin;
        this.disks = disks;
    }

    @Override
    public String name() {
        return "poolSettings";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(pools.all().stream()
                .filter(pool -> pool.level().isRedundant())
                .map(pool -> new Settings(
                        pool.id(),
                        pool.scrub().everyDays(),
                        pools.sparesOf(pool.id()).stream()
                                .map(disk -> new Spare(disk.id(), disk.path()))
                                .toList()))
                .toList());
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        for (Settings settings : saved.pools()) {
            pools.find(settings.pool()).ifPresent(pool -> {
                restoration.attempt(
                        "scrub schedule of pool " + pool.name(),
                        () -> admin.change(
                                pool.name(), new PoolAdmin.Settings(null, settings.scrubEveryDays(), false)));
                settings.spares().forEach(spare -> restoreSpare(pool, spare, restoration));
            });
        }
    }

    private void restoreSpare(Pool pool, Spare spare, Restoration restoration) {
        String what = "spare %s of pool %s".formatted(spare.path(), pool.name());
        if (disks.find(spare.id()).isEmpty()) {
            restoration.skip(what, "A spare has no label to be known by. Register it, and name it as a spare again.");
            return;
        }
        List<UUID> spares = Stream.concat(pools.sparesOf(pool.id()).stream().map(Disk::id), Stream.of(spare.id()))
                .distinct()
                .toList();
        restoration.attempt(what, () -> admin.change(pool.name(), new PoolAdmin.Settings(spares, null, false)));
    }
}
