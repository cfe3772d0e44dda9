package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.caching.cache.CacheMemory;
import io.hotblock.caching.cache.CacheRules;
import io.hotblock.caching.defaults.PoolDefaults;
import io.hotblock.caching.license.Licenses;
import io.hotblock.engine.Format.CacheSettings;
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
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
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
    private final PoolDefaults defaults;

    SharedCacheRules(
            Licenses licenses,
            CacheAccounting accounting,
            CacheMemory memory,
            Disks disks,
            DiskClaims claims,
            VirtualDiskReconciler virtualDisks,
            SharedCacheHealth health,
            LoopPlacement placement,
            PoolDefaults defaults) {
        this.licenses = licenses;
        this.accounting = accounting;
        this.memory = memory;
        this.disks = disks;
        this.claims = claims;
        this.virtualDisks = virtualDisks;
        this.health = health;
        this.placement = placement;
        this.defaults = defaults;
    }

    void checkName(String name) {
        if (accounting.hasSharedCache(name)) {
            throw CacheRules.nameTaken(name).onField("name");
        }
    }

    void checkNew(DiskUse use, List<Disk> ssds, boolean mirror) {
        refuse(CacheRules.count(ssds.size()));
        requireLicense();
        checkSsds(use, ssds, mirror);
    }

    void checkSsds(DiskUse use, List<Disk> ssds, boolean mirror) {
        refuse(CacheRules.count(ssds.size()));
        List<UUID> ids = ssds.stream().map(Disk::id).toList();
        for (Disk ssd : ssds) {
            refuse(claims.obstacle(ssd, use, ids).map(refusal -> refusal.onField("disks")));
        }
        refuse(CacheRules.pairing(mirror, ssds.size()));
    }

    void checkLicense(SharedCache standing, SharedCache wanted) {
        if (wanted.capacityBytes() > standing.capacityBytes()) {
            requireLicense();
        }
    }

    /** For the end of a mirror, unless the admin has accepted the risk. The caller holds the lock of the accounting. */
    void checkProtection(SharedCache standing, SharedCache wanted) {
        if (!standing.mirror() || wanted.mirror()) {
            return;
        }
        Stream<String> tenants = accounting.possibleWriteBackTenants(standing.id()).stream()
                .map(disk -> "Virtual disk \"%s\"".formatted(disk.name()));
        Stream<String> pools = defaults.naming(standing.id()).stream()
                .filter(pool ->
                        defaults.of(pool.id()).filter(CacheSettings::writesBack).isPresent())
                .map(pool -> "The default cache of pool \"%s\"".formatted(pool.name()));
        String detail =
                "%s is in write-back, which loses data with a single SSD. Keep the mirror, choose write-through, or accept that risk.";
        refuse(Stream.concat(tenants, pools)
                .findFirst()
                .map(user -> new Refusal(HttpStatus.BAD_REQUEST, "mirror-required", detail.formatted(user))
                        .hint("Send \"acceptUnprotected\": true.")
                        .onField("mirror")));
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
        String field = standing == null || standing.bytesPerSsd() != wanted.bytesPerSsd() ? "sizeBytes" : "disks";
        long standingGb = standing == null ? 0 : CacheLimit.countedGb(standing);
        long roomGb = CacheLimit.LIMIT_GB - accounting.countedGb(null) + standingGb;
        long wantedGb = CacheLimit.countedGb(wanted);
        if (wantedGb > roomGb && (standing == null || wantedGb > standingGb)) {
            throw CacheRules.limitExceeded(wantedGb, roomGb).onField(field);
        }
        if (standing != null) {
            long minimumsBytes = accounting.minimumsBytes(wanted.id(), null);
            if (minimumsBytes > wanted.capacityBytes() && wanted.capacityBytes() < standing.capacityBytes()) {
                throw Refusal.conflict(
                                "not-enough-space",
                                ("The minimum shares of its virtual disks come to %d bytes, and it would hold %d bytes. "
                                                + "Lower the minimums first.")
                                        .formatted(minimumsBytes, wanted.capacityBytes()))
                        .onField(field);
            }
            long addedBytes = accounting.addedMemoryBytes(wanted);
            long availableBytes = Math.max(0, memory.budgetBytes() - accounting.memoryBytes(null));
            if (addedBytes > availableBytes) {
                throw CacheMemory.shortage(addedBytes, availableBytes).onField(field);
            }
        }
        for (Disk ssd : disks.named("disks", wanted.disks())) {
            refuse(ssd.refusalToOverwrite(wanted.id(), wipe).map(refusal -> refusal.onField("disks")));
        }
    }

    private void requireLicense() {
        if (!licenses.permitsCaching()) {
            throw CacheRules.licenseRequired();
        }
    }

    private static void refuse(Optional<Refusal> refusal) {
        if (refusal.isPresent()) {
            throw refusal.get();
        }
    }
}
