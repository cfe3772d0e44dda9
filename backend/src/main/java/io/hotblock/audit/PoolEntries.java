package io.hotblock.audit;

import io.hotblock.disk.Disks;
import io.hotblock.pool.PoolEvents.DiskReplaced;
import io.hotblock.pool.PoolEvents.MemberChanged;
import java.util.Locale;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Logs what the appliance does to the members of pools by itself. */
@Component
class PoolEntries {
    private final AuditLog log;
    private final Disks disks;

    PoolEntries(AuditLog log, Disks disks) {
        this.log = log;
        this.disks = disks;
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
