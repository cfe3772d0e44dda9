package io.hotblock.monitoring.alert.source;

import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.pool.PoolView;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Pools that are full, or that thin virtual disks are filling. */
final class PoolSpace {

    private static final String FULL = "pool-full";
    private static final String FILLING = "pool-filling";
    private static final String FULL_SOON = "pool-full-soon";
    private static final String CHECKSUMS = "checksums-lack-room";
    private static final String REMAINS = "move-unfinished";

    static final List<String> KINDS = List.of(FULL, FILLING, FULL_SOON, CHECKSUMS, REMAINS);

    private static final int WARNING_PERCENT = 80;
    private static final int FULL_PERCENT = 95;
    private static final int LEAST_DAYS = 14;
    private static final String MAKE_ROOM =
            "Add a RAID group to the pool, delete snapshots, move or delete a virtual disk, or have hosts discard what they do not use.";

    private PoolSpace() {}

    /** For a pool that is open. */
    static List<Finding> of(PoolView pool) {
        Subject subject = Subject.of(Subject.Type.POOL, pool.id(), pool.name());
        // Without a group that is being removed.
        long roomBytes = pool.usedBytes() + pool.freeBytes();
        double usedPercent = 100.0 * pool.usedBytes() / roomBytes;
        String free = "%s of %s is free".formatted(Wording.size(pool.freeBytes()), Wording.size(roomBytes));
        List<Finding> found = new ArrayList<>();
        if (pool.overcommitted() && usedPercent >= WARNING_PERCENT) {
            found.add(new Finding(
                    FILLING,
                    usedPercent >= FULL_PERCENT ? Severity.CRITICAL : Severity.WARNING,
                    subject,
                    "Pool \"%s\" is %d%% full: %s, and its thin virtual disks could need more. Writes that find no space fail."
                            .formatted(pool.name(), (int) usedPercent, free),
                    MAKE_ROOM));
        } else if (usedPercent > FULL_PERCENT) {
            found.add(new Finding(
                    FULL,
                    Severity.WARNING,
                    subject,
                    "Pool \"%s\" is full: %s. Its virtual disks have their space, and hosts are not affected."
                            .formatted(pool.name(), free),
                    "To add or grow a virtual disk, add a RAID group to the pool, or delete another."));
        }
        if (pool.daysUntilFull() != null && pool.daysUntilFull() < LEAST_DAYS && pool.freeBytes() > 0) {
            found.add(new Finding(
                    FULL_SOON,
                    Severity.WARNING,
                    subject,
                    "At the pace of the last days, pool \"%s\" is full within %s: %s."
                            .formatted(
                                    pool.name(),
                                    pool.daysUntilFull() == 1 ? "a day" : pool.daysUntilFull() + " days",
                                    free),
                    MAKE_ROOM));
        }
        if (pool.checksumsLackRoom()) {
            found.add(
                    new Finding(
                            CHECKSUMS,
                            Severity.WARNING,
                            subject,
                            "Pool \"%s\" is from an earlier release, and has no room for more checksums. They cover %d%% of it."
                                    .formatted(pool.name(), (int) (100 * pool.checksumCoverage())),
                            "Add a RAID group to the pool, or free some of its space. The checksums are then added by themselves."));
        }
        if (!pool.moveRemains().isEmpty()) {
            found.add(
                    new Finding(
                            REMAINS,
                            Severity.WARNING,
                            subject,
                            "Pool \"%s\" holds a part of a move that was cut short, of %s."
                                    .formatted(
                                            pool.name(),
                                            pool.moveRemains().stream()
                                                    .map(part -> "virtual disk \"" + part.name() + "\"")
                                                    .collect(Collectors.joining(", "))),
                            "Import the other pool or the adopted disk, or bring it online. If that is gone for good, discard this part."));
        }
        return found;
    }
}
