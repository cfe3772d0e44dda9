package io.hotblock.alert.source;

import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.engine.Health;
import io.hotblock.pool.PoolView;
import io.hotblock.pool.ScrubPlan;
import java.util.ArrayList;
import java.util.List;

/** Pools that lack disks, and rebuilds and scrubs that have met unreadable data. */
final class PoolStates {
    private PoolStates() {}

    static List<Finding> of(PoolView pool) {
        Subject subject = Subject.of(Subject.Type.POOL, pool.id(), pool.name());
        List<Finding> found = new ArrayList<>();
        if (pool.state() == Health.OFFLINE) {
            found.add(new Finding(
                    "pool-offline",
                    Severity.CRITICAL,
                    subject,
                    Sentences.join("Pool \"%s\" is offline.".formatted(pool.name()), pool.error()),
                    "Put its disks back, or mend their cables and power. It then opens by itself."));
        } else if (pool.state() != Health.ONLINE) {
            found.add(degraded(pool, subject));
        }
        if (pool.rebuild() != null && pool.rebuild().error() != null) {
            found.add(new Finding(
                    "rebuild-stuck",
                    Severity.CRITICAL,
                    subject,
                    Sentences.join(
                            "The rebuild of pool \"%s\" is stuck.".formatted(pool.name()),
                            pool.rebuild().error()),
                    "Back up what can be read. It goes on once a host overwrites or discards the unreadable place."));
        }
        ScrubPlan.Result scrub = pool.scrub().last();
        if (scrub != null && scrub.lostBytes() > 0) {
            found.add(new Finding(
                    "scrub-lost-data",
                    Severity.CRITICAL,
                    subject,
                    "The last scrub of pool \"%s\" found %s that can be neither read nor rebuilt."
                            .formatted(pool.name(), Sentences.bytes(scrub.lostBytes())),
                    "Restore the files that hosts cannot read from a backup, and then scrub again."));
        }
        return found;
    }

    /** A rebuild does not end this alert: only being whole does. */
    private static Finding degraded(PoolView pool, Subject subject) {
        boolean lacksDisks =
                pool.members().stream().anyMatch(member -> member.state().isOut());
        return new Finding(
                "pool-degraded",
                pool.spareFailures() == 0 ? Severity.CRITICAL : Severity.WARNING,
                subject,
                Sentences.join(
                        "Pool \"%s\" is %s.".formatted(pool.name(), lacksDisks ? "degraded" : "being rebuilt"),
                        lacksDisks ? pool.error() : null,
                        pool.spareFailures() == 0 ? "One more failed disk can lose the pool." : null),
                lacksDisks
                        ? "Put a missing disk back, and replace a failed one."
                        : "Leave its disks in place until the rebuild has ended.");
    }
}
