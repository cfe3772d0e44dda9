package io.hotblock.storage.pool;

import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.Member;
import io.hotblock.engine.Format.RaidGroup;
import io.hotblock.engine.Reply.MemberState;
import java.time.Clock;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Takes in a pool that exists on its disks already. The caller holds the pool's lock. */
@Component
public class ImportedPools {
    private final RaidPlanner planner;
    private final Pools pools;
    private final PoolReconciler reconciler;
    private final Clock clock;

    ImportedPools(RaidPlanner planner, Pools pools, PoolReconciler reconciler, Clock clock) {
        this.planner = planner;
        this.pools = pools;
        this.reconciler = reconciler;
        this.clock = clock;
    }

    /** The sizes are rough until the pool has opened. It does not wait for the {@code absent} members. */
    public void record(Catalog catalog, List<UUID> absent) {
        List<RaidGroup> inUse = Catalogs.groupsInUse(catalog);
        List<Pool.Group> groups = inUse.stream().map(this::describe).toList();
        List<Pool.Member> members = inUse.stream()
                .flatMap(group -> group.members().stream())
                .map(member -> new Pool.Member(
                        member.disk(), absent.contains(member.disk()) ? MemberState.MISSING : stateOf(member)))
                .toList();
        pools.add(Pool.planned(catalog.id(), catalog.name(), ScrubSchedule.usual(clock.instant()))
                .withLayout(groups.stream().mapToLong(Pool.Group::capacityBytes).sum(), groups, members));
    }

    private Pool.Group describe(RaidGroup group) {
        List<Long> sizes = group.members().stream().map(Member::dataBytes).toList();
        return new Pool.Group(
                group.id(),
                group.raid(),
                Catalogs.disksOf(List.of(group)),
                planner.plan(group.raid(), sizes).usableBytes(),
                Collections.min(sizes));
    }

    /** If it cannot be opened now, it stays recorded and is tried again like any other. */
    public void open(UUID id) {
        Pool pool = pools.find(id).orElseThrow();
        reconciler.reopenIfNeeded(pool);
        if (!pools.isOpen(id)) {
            throw pools.offline(pool);
        }
    }

    private static MemberState stateOf(Member member) {
        if (member.isCurrent()) {
            return MemberState.ONLINE;
        }
        return member.isOut() ? MemberState.STALE : MemberState.REBUILDING;
    }
}
