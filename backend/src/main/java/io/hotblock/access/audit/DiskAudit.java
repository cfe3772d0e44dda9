package io.hotblock.access.audit;

import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.PoolEvents.DiskReplaced;
import io.hotblock.storage.pool.PoolEvents.MemberChanged;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Logs what the appliance does to the members of pools by itself, and names disks for other entries. */
@Component
class DiskAudit implements NameSource {
    private final AuditLog log;
    private final Disks disks;

    DiskAudit(AuditLog log, Disks disks) {
        this.log = log;
        this.disks = disks;
    }

    @Override
    public Optional<Name> nameOf(UUID id) {
        return disks.find(id).map(disk -> new Name("disk", disk.path()));
    }

    @EventListener
    void on(DiskReplaced event) {
        if (!event.byItself()) {
            return;
        }
        String disk = disks.nameOf(event.replacement());
        if (event.old().equals(event.replacement())) {
            log.note("Take a disk back", "%s rejoins pool \"%s\".".formatted(disk, event.name()));
        } else {
            log.note(
                    "Take a spare",
                    "%s replaces %s in pool \"%s\".".formatted(disk, disks.nameOf(event.old()), event.name()));
        }
    }

    @EventListener
    void on(MemberChanged event) {
        if (event.state().isOut()) {
            String state = event.state().name().toLowerCase(Locale.ROOT);
            log.note(
                    "Do without a disk",
                    "%s of pool \"%s\" is %s.".formatted(disks.nameOf(event.disk()), event.name(), state));
        }
    }
}
