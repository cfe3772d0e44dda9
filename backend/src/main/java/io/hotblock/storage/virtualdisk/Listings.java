package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Reply.HistorySummary;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the pools' labels list under one virtual disk's id.
 *
 * @param known the pools that are open and working. The others' last change may not be durable.
 */
record Listings(Set<UUID> known, Map<UUID, VirtualDiskSummary> byPool) {

    private static final HistorySummary NO_HISTORY = new HistorySummary(0, 0, 0, null, null);

    static Listings of(UUID id, Collection<PoolStatus> pools) {
        Map<UUID, VirtualDiskSummary> byPool = new HashMap<>();
        pools.forEach(pool -> pool.listing(id).ifPresent(listed -> byPool.put(pool.id(), listed)));
        return new Listings(pools.stream().map(PoolStatus::id).collect(Collectors.toSet()), byPool);
    }

    /** Whether it is a virtual disk, and no part of a move. */
    static boolean counts(VirtualDiskSummary listed) {
        return !listed.isArriving() && listed.movedTo() == null;
    }

    /** All zeros for one that has never had a snapshot, or is not listed. */
    static HistorySummary historyOf(@Nullable VirtualDiskSummary listed) {
        return listed == null || listed.history() == null ? NO_HISTORY : listed.history();
    }

    boolean countsIn(UUID pool) {
        return byPool.containsKey(pool) && counts(byPool.get(pool));
    }

    boolean isArrivingIn(UUID pool) {
        return byPool.containsKey(pool) && byPool.get(pool).isArriving();
    }

    boolean isAbsentFrom(UUID pool) {
        return known.contains(pool) && !byPool.containsKey(pool);
    }

    /** A pool in which it counts. */
    Optional<UUID> holder() {
        return byPool.keySet().stream().filter(this::countsIn).findAny();
    }

    /** The pools to which originals say that it has moved. */
    Stream<UUID> destinations() {
        return byPool.values().stream().map(VirtualDiskSummary::movedTo).filter(Objects::nonNull);
    }

    List<UUID> poolsWithRemains() {
        return byPool.keySet().stream().filter(pool -> !countsIn(pool)).toList();
    }
}
