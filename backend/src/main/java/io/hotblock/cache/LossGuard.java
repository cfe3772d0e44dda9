package io.hotblock.cache;

import io.hotblock.sharedcache.DirtyCopies;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Keeps a shared cache from freeing an SSD that may hold the only copy of dirty data. */
@Component
class LossGuard implements DirtyCopies {
    private final VirtualDisks virtualDisks;

    LossGuard(VirtualDisks virtualDisks) {
        this.virtualDisks = virtualDisks;
    }

    @Override
    public boolean mayLieOn(UUID ssd) {
        return virtualDisks.all().stream()
                .anyMatch(disk -> disk.writesBack() && disk.cache().disks().contains(ssd));
    }
}
