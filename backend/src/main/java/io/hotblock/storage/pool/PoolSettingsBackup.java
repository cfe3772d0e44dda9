package io.hotblock.storage.pool;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.web.etag.Conditions;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Spares and scrub schedules, which are not in the pools' labels. */
@Component
@Order(40)
class PoolSettingsBackup implements BackupPart<PoolSettingsBackup.Saved> {
    private final Pools pools;
    private final PoolService service;
    private final Disks disks;
    private final GlobalSpares globalSpares;

    /** @param globalSpares null in backups from before there were any */
    record Saved(
            @NotNull List<@Valid Settings> pools, @Nullable List<@NotNull @Valid Spare> globalSpares) {}

    record Settings(
            @NotNull UUID pool,
            @Min(0) @Max(PoolRoutes.MAX_SCRUB_DAYS) int scrubEveryDays,
            @NotNull List<@Valid Spare> spares) {}

    record Spare(@NotNull UUID id, @NotNull String path) {}

    PoolSettingsBackup(Pools pools, PoolService service, Disks disks, GlobalSpares globalSpares) {
        this.pools = pools;
        this.service = service;
        this.disks = disks;
        this.globalSpares = globalSpares;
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
        return new Saved(
                pools.all().stream()
                        .map(pool ->
                                new Settings(pool.id(), pool.scrub().everyDays(), describe(pools.sparesOf(pool.id()))))
                        .toList(),
                describe(globalSpares.all()));
    }

    private static List<Spare> describe(List<Disk> spares) {
        return spares.stream().map(disk -> new Spare(disk.id(), disk.path())).toList();
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        for (Settings settings : saved.pools()) {
            pools.find(settings.pool()).ifPresent(pool -> {
                restoration.attempt(
                        "scrub schedule of pool " + pool.name(),
                        () -> service.change(
                                pool.name(), new PoolService.Settings(null, settings.scrubEveryDays(), false)));
                settings.spares().forEach(spare -> restoreSpare(pool, spare, restoration));
            });
        }
        if (saved.globalSpares() != null) {
            saved.globalSpares()
                    .forEach(spare -> restoreSpare(
                            spare,
                            "any pool",
                            globalSpares.all(),
                            ids -> globalSpares.name(ids, false, Conditions.NONE),
                            restoration));
        }
    }

    private void restoreSpare(Pool pool, Spare spare, Restoration restoration) {
        restoreSpare(
                spare,
                "pool " + pool.name(),
                pools.sparesOf(pool.id()),
                ids -> service.change(pool.name(), new PoolService.Settings(ids, null, false)),
                restoration);
    }

    private void restoreSpare(
            Spare spare, String owner, List<Disk> present, Consumer<List<UUID>> name, Restoration restoration) {
        String what = "spare %s of %s".formatted(spare.path(), owner);
        if (disks.find(spare.id()).isEmpty()) {
            restoration.skip(what, "A spare has no label to be known by. Register it, and name it as a spare again.");
            return;
        }
        List<UUID> spares = Stream.concat(present.stream().map(Disk::id), Stream.of(spare.id()))
                .distinct()
                .toList();
        restoration.attempt(what, () -> name.accept(spares));
    }
}
