package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import org.springframework.stereotype.Component;

/** Makes and changes virtual disks on behalf of their source, which may do to a replica what an admin may not. */
@Component
public class ReplicaDisks {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskService service;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskChanges changes;
    private final ReplicaMarks marks;
    private final ObjectLocks locks;

    ReplicaDisks(
            VirtualDisks virtualDisks,
            VirtualDiskService service,
            VirtualDiskReconciler reconciler,
            VirtualDiskChanges changes,
            ReplicaMarks marks,
            ObjectLocks locks) {
        this.virtualDisks = virtualDisks;
        this.service = service;
        this.reconciler = reconciler;
        this.changes = changes;
        this.marks = marks;
        this.locks = locks;
    }

    /** It is a replica from its first label on, and open when this returns. */
    public VirtualDisk create(String name, String pool, long sizeBytes, boolean thin, String text) {
        if (!name.matches(NameRules.PATTERN)) {
            throw Refusal.invalid("name", "The name " + NameRules.MESSAGE + ".");
        }
        return service.carve(name, pool, sizeBytes, thin, false, null, text);
    }

    /** Durably makes an open virtual disk in a pool a replica, or with an empty text an ordinary one. */
    public void setText(VirtualDisk disk, String text) {
        locks.run(disk.id(), () -> {
            try {
                reconciler.change(disk, new Command.SetReplica(disk.id(), text));
            } finally {
                marks.follow(virtualDisks.refresh(disk));
            }
        });
    }

    /** Does nothing if it has that size already, or more. */
    public VirtualDisk growTo(VirtualDisk named, long sizeBytes) {
        return locks.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            return sizeBytes <= disk.sizeBytes()
                    ? disk
                    : changes.apply(disk, new VirtualDiskChanges.VirtualDiskChange(null, sizeBytes, null, null, null));
        });
    }
}
