package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Reply.Content;
import io.hotblock.problem.Refusal;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Hot spares. One is only claimed: nothing is written to it until it takes a member's place. */
@Component
class Spares {
    private static final String FIELD = "spares";

    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;

    Spares(Pools pools, Disks disks, DiskClaims claims, DiskFinder finder) {
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
    }

    /** Why the disk, as last read, cannot take a member's place. */
    static Optional<Refusal> unfitness(Disk disk, Pool pool, long leastBytes, boolean wipe) {
        if (disk.sizeBytes() < leastBytes) {
            return Optional.of(disk.refusal(
                    "disk-too-small",
                    "has %d bytes, and a disk of pool \"%s\" needs %d bytes."
                            .formatted(disk.sizeBytes(), pool.name(), leastBytes)));
        }
        return disk.refusalToOverwrite(pool.id(), wipe);
    }

    /** Makes these the pool's spares, or changes nothing. Returns what may be wiped. The caller has its turn. */
    Map<UUID, Content> name(Pool pool, List<UUID> ids, long leastBytes, boolean wipe) {
        DiskUse use = pool.use(DiskUse.Role.SPARE);
        disks.named(FIELD, ids).stream()
                .filter(disk -> disk.use() == null || (wipe && use.equals(disk.use())))
                .forEach(disk -> finder.locate(disk.id()));
        Map<UUID, Content> givenUp = new HashMap<>();
        for (Disk disk : disks.named(FIELD, ids)) {
            boolean stays = use.equals(disk.use());
            if (!stays) {
                claims.obstacle(disk, use, ids)
                        .or(() -> unfitness(disk, pool, leastBytes, wipe))
                        .ifPresent(refusal -> {
                            throw refusal.onField(FIELD);
                        });
            }
            if (wipe || (stays && pool.mayWipe(disk))) {
                givenUp.put(disk.id(), disk.content());
            }
        }
        claims.claim(FIELD, ids, use);
        pools.sparesOf(pool.id()).stream()
                .filter(disk -> !ids.contains(disk.id()))
                .forEach(claims::drop);
        return givenUp;
    }

    /** Those that were there at the last look, smallest first. Never blocks. */
    List<Disk> present(Pool pool) {
        return pools.sparesOf(pool.id()).stream()
                .filter(disk -> finder.absence(disk).isEmpty())
                .sorted(Comparator.comparingLong(Disk::sizeBytes))
                .toList();
    }
}
