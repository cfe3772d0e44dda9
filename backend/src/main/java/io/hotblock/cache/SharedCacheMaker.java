package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.upkeep.Turns;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/**
 * Makes the shared cache that a virtual disk's request asks for, and takes it away again if the virtual disk does not
 * get onto it. Until it is made, its SSDs are claimed for that virtual disk. The caller has the virtual disk's turn.
 */
@Component
class SharedCacheMaker {
    private final SharedCaches caches;
    private final SharedCacheKeeper keeper;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Ledger ledger;
    private final Turns turns;

    SharedCacheMaker(
            SharedCaches caches,
            SharedCacheKeeper keeper,
            DiskClaims claims,
            DiskFinder finder,
            Ledger ledger,
            Turns turns) {
        this.caches = caches;
        this.keeper = keeper;
        this.claims = claims;
        this.finder = finder;
        this.ledger = ledger;
        this.turns = turns;
    }

    /** None of the SSDs may be in the virtual disk's cache any more. */
    void make(Proposal proposal) {
        SharedCache cache = proposal.shared();
        List<Disk> ssds = claims.of(proposal.virtualDisk().id(), DiskUse.Role.CACHE).stream()
                .filter(ssd -> cache.disks().contains(ssd.id()))
                .toList();
        // One that has left that cache while it was away still has its label.
        ssds.stream()
                .flatMap(ssd -> finder.locate(ssd.id()).stream())
                .filter(ssd -> ssd.isLabelledFor(proposal.virtualDisk().id()))
                .forEach(claims::unlabel);
        keeper.beginChange(cache);
        try {
            ledger.atomically(() -> {
                ssds.forEach(claims::drop);
                return claims.claim("disks", cache.disks(), cache.use());
            });
            keeper.create(cache, proposal.request().wipes());
        } finally {
            keeper.endChange(cache.id());
        }
    }

    /** It stays if any virtual disk is on it, or another is about to be. */
    void unmake(Proposal proposal) {
        UUID id = proposal.shared().id();
        turns.run(id, () -> {
            boolean deleted = ledger.atomically(() -> {
                boolean unused = caches.find(id).isPresent()
                        && ledger.possibleTenants(id).stream()
                                .allMatch(disk ->
                                        disk.id().equals(proposal.virtualDisk().id()) && !disk.shares(id));
                if (unused) {
                    caches.delete(id);
                }
                return unused;
            });
            if (deleted) {
                keeper.discard(id);
            }
        });
    }
}
