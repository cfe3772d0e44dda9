package io.hotblock.storage.pool;

import io.hotblock.engine.DiskState;
import io.hotblock.storage.disk.DiskFinder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/**
 * Decides how long a pool waits before it opens without some of its disks, which ejects them. The wait is only a
 * deadline, so it holds up nothing else.
 */
@Component
class MissingDiskTimeout {
    private final DiskFinder finder;
    private final Duration patience;
    private final Map<UUID, Wait> waits = new ConcurrentHashMap<>();

    /**
     * @param again whether the pool has failed to open before
     * @param triedWith the disks that were there once it had run out; null until then
     */
    private record Wait(long untilNanos, boolean again, Set<UUID> triedWith) {
        boolean isOver() {
            return System.nanoTime() - untilNanos >= 0;
        }
    }

    MissingDiskTimeout(DiskFinder finder, @Value("${hotblock.pool.wait-seconds:20}") int seconds) {
        this.finder = finder;
        patience = Duration.ofSeconds(seconds);
    }

    /** The members that the pool should still wait for. The caller holds its lock, and opens it if there are none. */
    List<UUID> awaited(Pool pool, Set<UUID> found) {
        if (!pool.hasRedundancy()) {
            return List.of();
        }
        Wait wait = waits.get(pool.id());
        // When an enclosure returns, its disks come one by one.
        if (wait == null || (wait.triedWith() != null && !wait.triedWith().containsAll(found))) {
            wait = new Wait(System.nanoTime() + patience.toNanos(), wait != null, null);
        }
        // A disk that answers with errors is not late, unless others have just recovered from the same.
        boolean errorsMayPass = wait.again();
        List<UUID> late = wait.isOver()
                ? List.of()
                : pool.members().stream()
                        .filter(member -> !member.state().isOut() && !found.contains(member.id()))
                        .map(Pool.Member::id)
                        .filter(id -> errorsMayPass || finder.lastStateOf(id) == DiskState.MISSING)
                        .toList();
        waits.put(pool.id(), late.isEmpty() ? new Wait(System.nanoTime(), wait.again(), found) : wait);
        return late;
    }

    boolean hasJustRunOut(UUID pool) {
        Wait wait = waits.get(pool);
        return wait != null && wait.triedWith() == null && wait.isOver();
    }

    long patienceSeconds() {
        return patience.toSeconds();
    }

    void forget(UUID pool) {
        waits.remove(pool);
    }
}
