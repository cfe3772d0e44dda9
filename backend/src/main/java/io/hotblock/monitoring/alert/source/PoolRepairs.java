package io.hotblock.monitoring.alert.source;

import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolEvents.ScrubEnded;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.pool.RepairCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Disks that have had wrong data, and metadata that was damaged, until a whole scrub finds no more. */
@Component
class PoolRepairs implements AlertSource {

    private final Pools pools;
    private final Disks disks;
    private final RepairCounts repairs;

    PoolRepairs(Pools pools, Disks disks, RepairCounts repairs) {
        this.pools = pools;
        this.disks = disks;
        this.repairs = repairs;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> found = new ArrayList<>();
        for (Pool pool : pools.all()) {
            for (Pool.Member member : pool.members()) {
                long pages = repairs.recentOfDisk(pool.id(), member.id());
                if (pages > 0) {
                    found.add(
                            new Finding(
                                    "disk-checksum-errors",
                                    Severity.WARNING,
                                    subjectOf(member),
                                    "The disk %s of pool \"%s\" had wrong data in %s. No host was given it."
                                            .formatted(disks.nameOf(member.id()), pool.name(), count(pages)),
                                    "Check the disk's health and its cable, and scrub the pool. Replace the disk if this recurs. A scrub that finds no more ends this alert."));
                }
            }
            long pages = repairs.recentOfMetadata(pool.id());
            if (pages > 0) {
                found.add(new Finding(
                        "metadata-repaired",
                        Severity.WARNING,
                        subjectOf(pool),
                        "Pool \"%s\" has rewritten %s of its own records from the second copy. No data is lost."
                                .formatted(pool.name(), count(pages)),
                        "Check the health of its disks, and scrub it. A scrub that finds no more ends this alert."));
            }
        }
        return found;
    }

    /** Whoever has waited for a scrub finds its alerts raised. */
    @EventListener
    List<Changed> afterScrub(ScrubEnded scrub) {
        return pools.find(scrub.id()).stream()
                .flatMap(pool -> Stream.concat(
                        Stream.of(subjectOf(pool)),
                        pool.members().stream()
                                .filter(member -> repairs.recentOfDisk(pool.id(), member.id()) > 0)
                                .map(this::subjectOf)))
                .map(subject -> new Changed(this, subject))
                .toList();
    }

    private Subject subjectOf(Pool.Member member) {
        return Subject.disk(member.id(), disks.nameOf(member.id()));
    }

    private static Subject subjectOf(Pool pool) {
        return Subject.of(Subject.Type.POOL, pool.id(), pool.name());
    }

    private static String count(long pages) {
        return pages == 1 ? "one page" : pages + " pages";
    }
}
