package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.Ceilings;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.sharedcache.SharedCaches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Finds the SSDs that a virtual disk is opened with. */
@Component
class CacheSsds {
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final SharedCaches sharedCaches;
    private final SharedCacheKeeper sharedKeeper;
    private final Ceilings ceilings;

    CacheSsds(
            DiskClaims claims,
            DiskFinder finder,
            SharedCaches sharedCaches,
            SharedCacheKeeper sharedKeeper,
            Ceilings ceilings) {
        this.claims = claims;
        this.finder = finder;
        this.sharedCaches = sharedCaches;
        this.sharedKeeper = sharedKeeper;
        this.ceilings = ceilings;
    }

    /** Those that are there, after waiting up to {@code patience} for the rest. */
    List<DiskRef> gather(VirtualDisk disk, Duration patience) {
        reclaim(disk);
        finder.await(claimed(disk), patience);
        List<DiskRef> found = new ArrayList<>(claimed(disk).stream()
                .filter(ssd -> finder.absence(ssd).isEmpty())
                .map(Disk::ref)
                .toList());
        for (SharedCache shared : sharedCaches.all()) {
            // After a crash while it joined, only the shared cache knows of it.
            if (disk.shares(shared.id())
                    || sharedKeeper
                            .status(shared.id())
                            .filter(status -> status.hasTenant(disk.id()))
                            .isPresent()) {
                found.addAll(sharedKeeper.gather(shared.id()));
            }
        }
        return found;
    }

    /** The record of the cache that an open virtual disk has, or null. */
    RecordedCache record(VirtualDiskStatus status) {
        RecordedCache now = RecordedCache.of(status.cache());
        return now == null || now.sharedCache() == null
                ? now
                : tenant(now.settings(), now.disks(), status.sizeBytes()).orElse(now);
    }

    /** Empty if the shared cache is not known, or its record allows no such cache. */
    Optional<RecordedCache> tenant(CacheSettings settings, List<UUID> disks, long virtualDiskBytes) {
        try {
            return sharedCaches
                    .find(settings.sharedCache())
                    .map(shared -> RecordedCache.planned(
                            settings.withSize(null), disks, ceilings.of(shared, settings, virtualDiskBytes)));
        } catch (Refusal cannotBeMadeAnew) {
            return Optional.empty();
        }
    }

    /** Takes back registered SSDs that carry its label but have no claim, and returns whether there were any. */
    boolean reclaim(VirtualDisk disk) {
        return claims.reclaim(new DiskUse(DiskUse.Role.CACHE, disk.id(), disk.name()));
    }

    /** Whether an SSD that the cache lacks, and may still trust, can be read now. */
    boolean anyReturned(CacheStatus cache) {
        return cache.disks().stream()
                .filter(ssd -> ssd.state() == MemberState.MISSING || ssd.state() == MemberState.FAILED)
                .anyMatch(ssd -> finder.locate(ssd.id()).isPresent());
    }

    List<Disk> claimed(VirtualDisk disk) {
        return claims.of(disk.id(), DiskUse.Role.CACHE);
    }
}
