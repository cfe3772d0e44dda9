package io.hotblock.storage.imports;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.RbdImage;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** Which pools and virtual disks there were. All else about them is in their labels, so a restore imports them. */
@Component
@Order(30)
class StorageBackup implements BackupPart<StorageBackup.Saved> {
    private final Pools pools;
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final ImportService importService;
    private final Jobs jobs;

    record Saved(
            @NotNull List<@Valid SavedPool> pools, @NotNull List<@Valid Unlabelled> unlabelled) {}

    record SavedPool(@NotNull UUID id, @NotNull String name) {}

    /** A virtual disk on an adopted disk or an RBD image. */
    record Unlabelled(
            @NotNull String name,
            @Nullable String path,
            @Nullable RbdImage rbd) {}

    StorageBackup(Pools pools, VirtualDisks virtualDisks, Disks disks, ImportService importService, Jobs jobs) {
        this.pools = pools;
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.importService = importService;
        this.jobs = jobs;
    }

    @Override
    public String name() {
        return "storage";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(
                pools.all().stream()
                        .map(pool -> new SavedPool(pool.id(), pool.name()))
                        .toList(),
                virtualDisks.all().stream()
                        .filter(disk -> disk.poolId() == null)
                        .map(this::describe)
                        .toList());
    }

    private Unlabelled describe(VirtualDisk disk) {
        return new Unlabelled(disk.name(), disk.rbd() == null ? disks.nameOf(disk.adoptedDiskId()) : null, disk.rbd());
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        saved.pools().stream()
                .filter(pool -> pools.find(pool.id()).isEmpty())
                .forEach(pool -> restoration.attempt("pool " + pool.name(), () -> importPool(pool.id())));
        saved.unlabelled().stream()
                .filter(disk -> virtualDisks.find(disk.name()).isEmpty())
                .forEach(disk -> restoration.skip("virtual disk " + disk.name(), wayBack(disk)));
    }

    private void importPool(UUID id) {
        Job job;
        try {
            job = jobs.await(importService.importPool(id, false).id());
        } catch (Refusal refusal) {
            throw switch (refusal.code()) {
                case "not-found" -> Refusal.conflict("disk-missing", "None of its disks was found.");
                case "confirmation-required" ->
                    Refusal.conflict(
                            "disk-missing",
                            "Some of its disks are absent. Connect them, or import it without them. Then restore again.");
                default -> refusal;
            };
        }
        if (job.state() != Job.State.SUCCEEDED) {
            throw Refusal.conflict(
                    "offline",
                    job.error() == null
                            ? "Its import was cancelled."
                            : job.error().detail());
        }
    }

    /** A path may lead to another disk by now, and an image may have moved to another appliance. */
    private static String wayBack(Unlabelled disk) {
        RbdImage rbd = disk.rbd();
        return rbd == null
                ? "It was the adopted disk %s. Import it or, if it had no cache, adopt it. Then restore again."
                        .formatted(disk.path())
                : "It was the RBD image %s/%s, reached with %s as user %s. Create it anew, then restore again."
                        .formatted(rbd.pool(), rbd.image(), rbd.config(), rbd.user());
    }
}
