package io.hotblock.access.audit;

import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskPlaced;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Logs what the appliance makes of moves that were cut short, and of virtual disks that only a pool's labels know. */
@Component
class VirtualDiskAudit {

    private final AuditLog log;

    VirtualDiskAudit(AuditLog log) {
        this.log = log;
    }

    @EventListener
    void on(VirtualDiskPlaced event) {
        if (event.byItself()) {
            log.note(
                    "Follow a pool's labels",
                    "Virtual disk \"%s\" is in pool \"%s\".".formatted(event.name(), event.pool()));
        }
    }
}
