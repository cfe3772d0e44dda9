package io.hotblock.monitoring.health;

import io.hotblock.engine.Command.SetConditions;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse.Role;
import io.hotblock.storage.disk.Media;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Tells the engine whether each open virtual disk's disks seek, and what its SSDs' ratings allow. */
@Component
class CacheConditions {
    private static final Logger log = LoggerFactory.getLogger(CacheConditions.class);

    private final VirtualDisks virtualDisks;
    private final DiskClaims claims;
    private final RatedBudgets budgets;
    private final Passes passes;

    private record Told(VirtualDiskHandle opening, SetConditions conditions) {}

    private Set<Told> told = Set.of();

    CacheConditions(VirtualDisks virtualDisks, DiskClaims claims, RatedBudgets budgets) {
        this.virtualDisks = virtualDisks;
        this.claims = claims;
        this.budgets = budgets;
        passes = virtualDisks.newPasses();
    }

    /** Sends what has changed. */
    synchronized void tell() {
        if (!passes.isDue()) {
            return;
        }
        Set<Told> now = new HashSet<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            virtualDisks
                    .attachment(disk.id())
                    .map(opening -> new Told(opening, of(disk)))
                    .filter(wanted -> told.contains(wanted) || send(wanted))
                    .ifPresent(now::add);
        }
        told = now;
    }

    private SetConditions of(VirtualDisk disk) {
        var backing = disk.poolId() == null ? claims.of(disk.id(), Role.ADOPTED) : claims.of(disk.poolId(), Role.POOL);
        boolean seeks = backing.stream().anyMatch(each -> each.media() == Media.HDD);
        return new SetConditions(disk.id(), seeks, budgets.bytesPerDay(disk).orElse(null));
    }

    private static boolean send(Told wanted) {
        try {
            wanted.opening().loop().control(wanted.conditions(), Void.class);
            return true;
        } catch (Refusal refusal) {
            log.debug("Virtual disk {} has closed: {}", wanted.conditions().virtualDisk(), refusal.detail());
            return false;
        }
    }
}
