package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheProposal;
import io.hotblock.engine.Command;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/**
 * Makes the shared cache that a virtual disk's request asks for, and takes it away again if the virtual disk does not
 * get onto it. Until it is made, its SSDs are claimed for that virtual disk. The caller holds the virtual disk's lock.
 */
@Component
public class SharedCacheCreation {
    private final SharedCaches caches;
    private final SharedCacheReconciler reconciler;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final CacheAccounting accounting;
    private final ObjectLocks locks;
    private final Conversions conversions;
    private final VirtualDiskReconciler virtualDisks;

    SharedCacheCreation(
            SharedCaches caches,
            SharedCacheReconciler reconciler,
            DiskClaims claims,
            DiskFinder finder,
            CacheAccounting accounting,
            ObjectLocks locks,
            Conversions conversions,
            VirtualDiskReconciler virtualDisks) {
        this.caches = caches;
        this.reconciler = reconciler;
        this.claims = claims;
        this.finder = finder;
        this.accounting = accounting;
        this.locks = locks;
        this.conversions = conversions;
        this.virtualDisks = virtualDisks;
    }

    /** None of the SSDs may be in the virtual disk's cache any more. */
    public void make(CacheProposal proposal) {
        SharedCache cache = proposal.shared();
        List<Disk> ssds = claims.of(proposal.virtualDisk().id(), DiskUse.Role.CACHE).stream()
                .filter(ssd -> cache.disks().contains(ssd.id()))
                .toList();
        // One that has left that cache while it was away still has its label.
        ssds.stream()
                .flatMap(ssd -> finder.locate(ssd.id()).stream())
                .filter(ssd -> ssd.isLabelledFor(proposal.virtualDisk().id()))
                .forEach(claims::unlabel);
        reconciler.beginChange(cache);
        try {
            accounting.atomically(() -> {
                ssds.forEach(claims::drop);
                return claims.claim("disks", cache.disks(), cache.use());
            });
            reconciler.create(cache, proposal.request().wipes());
        } finally {
            reconciler.endChange(cache.id());
        }
    }

    /** Turns the virtual disk's own cache, which has the wanted SSDs and mirror, into the shared cache. */
    public void convert(CacheProposal proposal) {
        VirtualDisk disk = proposal.virtualDisk();
        SharedCache cache = proposal.shared();
        reconciler.beginChange(cache);
        try {
            conversions.begin(disk.id(), cache);
            try {
                virtualDisks.change(
                        disk, new Command.ShareCache(disk.id(), cache.id(), cache.name(), cache.sizeBytes()));
            } finally {
                conversions.finish(disk.id());
                virtualDisks.reopenNow(disk);
                conversions.settle(disk.id());
            }
        } finally {
            reconciler.endChange(cache.id());
        }
    }

    /** It stays if any virtual disk is on it, or another is about to be. */
    public void unmake(CacheProposal proposal) {
        UUID id = proposal.shared().id();
        locks.run(id, () -> {
            boolean deleted = accounting.atomically(() -> {
                boolean unused = caches.find(id).isPresent()
                        && accounting.possibleTenants(id).stream()
                                .allMatch(disk ->
                                        disk.id().equals(proposal.virtualDisk().id()) && !disk.shares(id));
                if (unused) {
                    caches.delete(id);
                }
                return unused;
            });
            if (deleted) {
                reconciler.discard(id);
            }
        });
    }
}
