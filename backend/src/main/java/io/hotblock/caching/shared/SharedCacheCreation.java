package io.hotblock.caching.shared;

import io.hotblock.caching.cache.CacheAccounting;
import io.hotblock.caching.cache.CacheProposal;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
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

    SharedCacheCreation(
            SharedCaches caches,
            SharedCacheReconciler reconciler,
            DiskClaims claims,
            DiskFinder finder,
            CacheAccounting accounting,
            ObjectLocks locks) {
        this.caches = caches;
        this.reconciler = reconciler;
        this.claims = claims;
        this.finder = finder;
        this.accounting = accounting;
        this.locks = locks;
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
