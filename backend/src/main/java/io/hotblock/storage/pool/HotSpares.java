package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Hot spares. One is only claimed: nothing is written to it until it takes a member's place. */
@Component
class HotSpares {
    private static final String FIELD = "spares";

    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final GlobalSpares globalSpares;

    HotSpares(Pools pools, Disks disks, DiskClaims claims, DiskFinder finder, GlobalSpares globalSpares) {
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.globalSpares = globalSpares;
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

    /** Makes these the pool's spares, or changes nothing. Returns what may be wiped. The caller holds its lock. */
    Map<UUID, Content> name(Pool pool, List<UUID> ids, long leastBytes, boolean wipe) {
        DiskUse use = pool.use(DiskUse.Role.SPARE);
        claims.examine(disks.named(FIELD, ids));
        disks.named(FIELD, ids).stream()
                .filter(disk -> wipe && use.equals(disk.use()))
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

    /**
     * Those that were there at the last look and could take this member's place: the pool's own first, then those of
     * the member's media, then the smallest. Never blocks.
     */
    List<Disk> fitting(Pool pool, UUID member) {
        Pool.Group group = pool.groupOf(member).filter(Pool.Group::isRedundant).orElse(null);
        if (group == null) {
            return List.of();
        }
        Media media = disks.find(member).map(Disk::media).orElse(Media.HDD);
        return Stream.concat(pools.sparesOf(pool.id()).stream(), globalSpares.all().stream())
                .filter(disk -> finder.absence(disk).isEmpty() && disk.sizeBytes() >= group.memberBytes())
                .sorted(Comparator.comparing((Disk disk) -> disk.use().equals(DiskUse.ANY_POOL))
                        .thenComparing(disk -> disk.media() != media)
                        .thenComparingLong(Disk::sizeBytes))
                .toList();
    }
}
