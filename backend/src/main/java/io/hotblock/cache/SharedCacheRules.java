package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Placement;
import io.hotblock.license.Licenses;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheHealth;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** The rules of assignment for a shared cache's SSDs. Each check throws the first that is broken, and waits for nothing. */
@Component
class SharedCacheRules {
    private final Licenses licenses;
    private final Ledger ledger;
    private final CacheMemory memory;
    private final Disks disks;
    private final DiskClaims claims;
    private final VirtualDiskKeeper virtualDisks;
    private final SharedCacheHealth health;
    private final Placement placement;

    SharedCacheRules(
            Licenses licenses,
            Ledger ledger,
            CacheMemory memory,
            Disks disks,
            DiskClaims claims,
            VirtualDiskKeeper virtualDisks,
            SharedCacheHealth health,
            Placement placement) {
        this.licenses = licenses;
        this.ledger = ledger;
        this.memory = memory;
        this.disks = disks;
        this.claims = claims;
        this.virtualDisks = virtualDisks;
        this.health = health;
        this.placement = placement;
    }

    void checkName(String name) {
        if (ledger.hasSharedCache(name)) {
            throw Rules.nameTaken(name).onField("name");
        }
    }

    /** {@code standing} is null for a new one. A larger SSD gives no more than the one that it replaces. */
    void checkSsds(DiskUse use, SharedCache standing, List<Disk> ssds, boolean mirror) {
        refuse(Rules.count(ssds.size()));
        if (!licenses.permitsCaching()
                && (standing == null || ssds.size() > standing.disks().size())) {
            throw Rules.licenseRequired();
        }
        List<UUID> ids = ssds.stream().map(Disk::id).toList();
        for (Disk ssd : ssds) {
            refuse(claims.obstacle(ssd, use, ids).map(refusal -> refusal.onField("disks")));
            if (standing != null && ssd.sizeBytes() < standing.bytesPerSsd()) {
                throw ssd.refusal(
                                "disk-too-small",
                                "is too small: each SSD of this shared cache needs %d bytes."
                                        .formatted(standing.bytesPerSsd()))
                        .onField("disks");
            }
        }
        refuse(Rules.pairing(mirror, ssds.size()));
    }

    /** An SSD that is out may hold the only copy of dirty data, and is of no use once it has been replaced. */
    void checkDirtyData(SharedCache standing, SharedCache wanted) {
        if (wanted.disks().containsAll(health.of(standing, placement.snapshot()).failedDisks())) {
            return;
        }
        for (VirtualDisk tenant : ledger.possibleTenants(standing.id())) {
            if (tenant.writesBack()) {
                virtualDisks.requireServing(tenant);
            }
        }
    }

    /** What rests on other caches, for a caller that holds the ledger. */
    void checkRoom(SharedCache standing, SharedCache wanted, boolean wipe) {
        long standingGb = standing == null ? 0 : CacheLimit.countedGb(standing);
        long roomGb = CacheLimit.LIMIT_GB - ledger.countedGb(null) + standingGb;
        long wantedGb = CacheLimit.countedGb(wanted);
        if (wantedGb > roomGb && (standing == null || wantedGb > standingGb)) {
            throw Rules.limitExceeded(wantedGb, roomGb).onField(standing == null ? "sizeBytes" : "disks");
        }
        if (standing != null) {
            long minimumsBytes = ledger.minimumsBytes(wanted.id(), null);
            if (minimumsBytes > wanted.capacityBytes()) {
                throw Refusal.conflict(
                                "not-enough-space",
                                ("The minimum shares of its virtual disks come to %d bytes, and these SSDs hold %d bytes. "
                                                + "Lower the minimums first.")
                                        .formatted(minimumsBytes, wanted.capacityBytes()))
                        .onField("disks");
            }
            long addedBytes = ledger.addedMemoryBytes(wanted);
            long availableBytes = Math.max(0, memory.budgetBytes() - ledger.memoryBytes(null));
            if (addedBytes > availableBytes) {
                throw CacheMemory.shortage(addedBytes, availableBytes).onField("disks");
            }
        }
        for (Disk ssd : disks.named("disks", wanted.disks())) {
            refuse(ssd.refusalToOverwrite(wanted.id(), wipe).map(refusal -> refusal.onField("disks")));
        }
    }

    private static void refuse(Optional<Refusal> refusal) {
        if (refusal.isPresent()) {
            throw refusal.get();
        }
    }
}
