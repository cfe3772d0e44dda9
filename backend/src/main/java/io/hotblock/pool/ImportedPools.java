package io.hotblock.pool;

import io.hotblock.engine.Label;
import io.hotblock.engine.MemberState;
import io.hotblock.pool.PoolEvents.PoolCreated;
import java.time.Clock;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Takes in a pool that exists on its disks already. The caller has the pool's turn. */
@Component
public class ImportedPools {
    private final Pools pools;
    private final PoolKeeper keeper;
    private final Clock clock;
    private final ApplicationEventPublisher events;

    ImportedPools(Pools pools, PoolKeeper keeper, Clock clock, ApplicationEventPublisher events) {
        this.pools = pools;
        this.keeper = keeper;
        this.clock = clock;
        this.events = events;
    }

    /** The sizes are rough until the pool has opened. It does not wait for the {@code absent} members. */
    public void record(Label.Catalog catalog, List<UUID> absent) {
        Raid level = Raid.of(catalog.raid());
        LongSummaryStatistics sizes =
                catalog.members().stream().mapToLong(Label.Member::dataBytes).summaryStatistics();
        List<Pool.Member> members = catalog.members().stream()
                .map(member -> new Pool.Member(
                        member.disk(), absent.contains(member.disk()) ? MemberState.MISSING : stateOf(member)))
                .toList();
        pools.add(Pool.planned(catalog.id(), catalog.name(), catalog.raid(), ScrubPlan.usual(level, clock.instant()))
                .withLayout(
                        sizes.getSum() / members.size() * level.dataDisks(members.size()), sizes.getMin(), members));
    }

    /** If it cannot be opened now, it stays recorded and is tried again like any other. */
    public void open(UUID id) {
        Pool pool = pools.find(id).orElseThrow();
        events.publishEvent(new PoolCreated(id, pool.name()));
        keeper.mend(pool);
        if (!pools.isOpen(id)) {
            throw pools.offline(pool);
        }
    }

    private static MemberState stateOf(Label.Member member) {
        if (member.isCurrent()) {
            return MemberState.ONLINE;
        }
        return member.isOut() ? MemberState.STALE : MemberState.REBUILDING;
    }
}
