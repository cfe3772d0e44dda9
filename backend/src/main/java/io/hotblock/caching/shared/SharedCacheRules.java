package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.cache.CacheMemory;
import io.hotblock.caching.cache.CacheRules;
import io.hotblock.caching.license.Licenses;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** The rules of assignment for a shared cache's SSDs. Each check throws the first that is broken, and waits for nothing. */
@Component
class SharedCacheRules {
    private final Licenses licenses;
    private final CacheAccounting accounting;
    private final CacheMemory memory;
    private final Disks disks;
    private final DiskClaims claims;
    private final VirtualDiskReconciler virtualDisks;
    private final SharedCacheHealth health;
    private final LoopPlacement placement;

    SharedCacheRules(
            Licenses licenses,
            CacheAccounting accounting,
            CacheMemory memory,
            Disks disks,
            DiskClaims claims,
            VirtualDiskReconciler virtualDisks,
            SharedCacheHealth health,
            LoopPlacement placement) {
        this.licenses = licenses;
        this.accounting = accounting;
        this.memory = memory;
        this.disks = disks;
        this.claims = claims;
        this.virtualDisks = virtualDisks;
        this.health = health;
        this.placement = placement;
    }

    void checkName(String name) {
        if (accounting.hasSharedCache(name)) {
            throw CacheRules.nameTaken(name).onField("name");
        }
    }

    /** {@code standing} is null for a new one. A larger SSD gives no more than the one that it replaces. */
    void checkSsds(DiskUse use, SharedCache standing, List<Disk> ssds, boolean mirror) {
        refuse(CacheRules.count(ssds.size()));
        if (!licenses.permitsCaching()
                && (standing == null || ssds.size() > standing.disks().size())) {
            throw CacheRules.licenseRequired();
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
        refuse(CacheRules.pairing(mirror, ssds.size()));
    }

    /** An SSD that is out may hold the only copy of dirty data, and is of no use once it has been replaced. */
    void checkDirtyData(SharedCache standing, SharedCache wanted) {
        if (wanted.disks().containsAll(health.of(standing, placement.state()).failedDisks())) {
            return;
        }
        for (VirtualDisk tenant : accounting.possibleTenants(standing.id())) {
            if (tenant.writesBack()) {
                virtualDisks.requireServing(tenant);
            }
        }
    }

    /** What rests on other caches, for a caller that holds the lock of the accounting. */
    void checkRoom(SharedCache standing, SharedCache wanted, boolean wipe) {
        long standingGb = standing == null ? 0 : CacheLimit.countedGb(standing);
        long roomGb = CacheLimit.LIMIT_GB - accounting.countedGb(null) + standingGb;
        long wantedGb = CacheLimit.countedGb(wanted);
        if (wantedGb > roomGb && (standing == null || wantedGb > standingGb)) {
            throw CacheRules.limitExceeded(wantedGb, roomGb).onField(standing == null ? "sizeBytes" : "disks");
        }
        if (standing != null) {
            long minimumsBytes = accounting.minimumsBytes(wanted.id(), null);
            if (minimumsBytes > wanted.capacityBytes()) {
                throw Refusal.conflict(
                                "not-enough-space",
                                ("The minimum shares of its virtual disks come to %d bytes, and these SSDs hold %d bytes. "
                                                + "Lower the minimums first.")
                                        .formatted(minimumsBytes, wanted.capacityBytes()))
                        .onField("disks");
            }
            long addedBytes = accounting.addedMemoryBytes(wanted);
            long availableBytes = Math.max(0, memory.budgetBytes() - accounting.memoryBytes(null));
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
