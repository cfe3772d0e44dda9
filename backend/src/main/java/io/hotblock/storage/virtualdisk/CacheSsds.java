package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** Finds the SSDs that a virtual disk is opened with. */
@Component
class CacheSsds {
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Tenancies tenancies;

    CacheSsds(DiskClaims claims, DiskFinder finder, Tenancies tenancies) {
        this.claims = claims;
        this.finder = finder;
        this.tenancies = tenancies;
    }

    /** Those that are there, after waiting up to {@code patience} for the rest. */
    List<DiskRef> gather(VirtualDisk disk, Duration patience) {
        reclaim(disk);
        finder.await(claimed(disk), patience);
        List<DiskRef> found = new ArrayList<>(claimed(disk).stream()
                .filter(ssd -> finder.absence(ssd).isEmpty())
                .map(Disk::ref)
                .toList());
        found.addAll(tenancies.gatherSsds(disk));
        // Those of a cache that has just become a shared one are in both lists.
        return found.stream().distinct().toList();
    }

    /** The record of the cache that an open virtual disk has, or null. */
    RecordedCache record(VirtualDiskStatus status) {
        RecordedCache now = RecordedCache.of(status.cache());
        return now == null || now.sharedCache() == null
                ? now
                : tenancies
                        .record(now.settings(), now.disks(), status.sizeBytes())
                        .orElse(now);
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
