package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.Reply.Health;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.pool.PoolView;
import java.util.ArrayList;
import java.util.List;

/** Pools that lack disks or their default cache, and rebuilds that do not get on. */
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
                    pool.olderCopies()
                            ? "Put its current disks back. If they are gone for good, accept the older copies."
                            : "Put its disks back, or mend their cables and power. It then opens by itself."));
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
                    "Mend that disk's cable or power. The rebuild then goes on by itself."));
        }
        if (pool.awaitingDefaultCache() > 0 && pool.defaultCacheError() != null) {
            found.add(new Finding(
                    "default-cache-awaited",
                    Severity.WARNING,
                    subject,
                    Sentences.join(
                            "The default cache of pool \"%s\" is missing from %d of its virtual disks."
                                    .formatted(pool.name(), pool.awaitingDefaultCache()),
                            pool.defaultCacheError()),
                    "Remove the cause, and they are cached by themselves. Or remove the pool's default cache."));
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
