package io.hotblock.storage.virtualdisk;

import io.hotblock.platform.backup.BackupPart;
import io.hotblock.platform.backup.Restoration;
import io.hotblock.platform.concurrent.ObjectLocks;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** The limits of virtual disks that have no label to keep them in: those on adopted disks and RBD images. */
@Component
@Order(45)
class LimitsBackup implements BackupPart<LimitsBackup.Saved> {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskChanges changes;
    private final ObjectLocks locks;

    /** By name, since such a virtual disk may have been made anew. */
    record Saved(@NotNull Map<String, @NotNull @Valid Limits> virtualDisks) {}

    LimitsBackup(VirtualDisks virtualDisks, VirtualDiskChanges changes, ObjectLocks locks) {
        this.virtualDisks = virtualDisks;
        this.changes = changes;
        this.locks = locks;
    }

    @Override
    public String name() {
        return "limits";
    }

    @Override
    public Class<Saved> type() {
        return Saved.class;
    }

    @Override
    public Saved save() {
        return new Saved(virtualDisks.all().stream()
                .filter(disk -> disk.poolId() == null && !disk.limits().equals(Limits.NONE))
                .collect(Collectors.toMap(VirtualDisk::name, VirtualDisk::limits)));
    }

    @Override
    public void restore(Saved saved, Restoration restoration) {
        saved.virtualDisks()
                .forEach((name, limits) -> restoration.attempt("limits of " + name, () -> {
                    VirtualDisk disk = virtualDisks.require(name);
                    locks.run(disk.id(), () -> changes.setLimits(virtualDisks.refresh(disk), limits));
                }));
    }
}
