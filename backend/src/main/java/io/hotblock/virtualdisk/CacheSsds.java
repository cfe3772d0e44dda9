package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.CacheStatus;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Finds the SSDs that a virtual disk is opened with. */
@Component
class CacheSsds {
    /** How long an opening waits for late SSDs: one that it goes without is ejected, and can only rejoin empty. */
    static final Duration PATIENCE = Duration.ofSeconds(3);

    private static final Logger log = LoggerFactory.getLogger(CacheSsds.class);
    private static final Duration POLL = Duration.ofMillis(200);

    private final DiskClaims claims;
    private final DiskFinder finder;

    CacheSsds(DiskClaims claims, DiskFinder finder) {
        this.claims = claims;
        this.finder = finder;
    }

    /** Those that are there, after waiting up to {@code patience} for the rest. */
    List<DiskRef> gather(VirtualDisk disk, Duration patience) {
        reclaim(disk);
        List<UUID> absent = absent(claimed(disk).stream().map(Disk::id).toList());
        if (!absent.isEmpty() && !patience.isZero()) {
            log.warn("{} waits up to {} seconds for {} of its SSDs", disk.name(), patience.toSeconds(), absent.size());
        }
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        while (!absent.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
            LockSupport.parkNanos(POLL.toNanos());
            absent = absent(absent);
        }
        return claimed(disk).stream()
                .filter(ssd -> finder.absence(ssd).isEmpty())
                .map(Disk::ref)
                .toList();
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

    private List<UUID> absent(List<UUID> ssds) {
        return ssds.stream().filter(id -> finder.locate(id).isEmpty()).toList();
    }
}
