package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Health;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Joins the records of pools with what the engine says of them. Never blocks. */
@Component
public class PoolViews {
    private final Pools pools;
    private final Disks disks;
    private final DiskFinder finder;

    PoolViews(Pools pools, Disks disks, DiskFinder finder) {
        this.pools = pools;
        this.disks = disks;
        this.finder = finder;
    }

    public PoolView of(Pool pool, Snapshot snapshot) {
        PoolStatus status = snapshot.pools().get(pool.id());
        List<Disk> claimed = pools.disksOf(pool.id());
        List<Pool.Member> members = status == null
                ? pool.members().stream().map(this::whileClosed).toList()
                : status.disks().stream().map(disk -> whileOpen(pool, disk)).toList();
        return new PoolView(
                pool.id(),
                pool.name(),
                pool.raid(),
                status == null ? Health.OFFLINE : status.state(),
                status == null ? pools.whyClosed(pool) : error(status, members),
                pool.capacityBytes(),
                status == null ? null : status.freeBytes(),
                claimed.stream().map(Disk::id).toList(),
                claimed.stream().anyMatch(Disk::simulated),
                status == null ? 0 : status.spareFailures(),
                pool.memberBytes(),
                status == null ? 0 : status.repairedBytes(),
                members,
                status == null || status.rebuildProgress() == null
                        ? null
                        : new PoolView.Rebuild(status.rebuildProgress(), status.rebuildError()),
                pools.sparesOf(pool.id()).stream().map(Disk::id).toList(),
                pool.scrub().everyDays(),
                new PoolView.Scrub(
                        status == null ? null : status.scrubProgress(),
                        pool.scrub().last(),
                        pool.scrub().nextAt()));
    }

    private Pool.Member whileClosed(Pool.Member recorded) {
        return recorded.state().isOut()
                ? out(recorded)
                : new Pool.Member(recorded.id(), absence(recorded.id()).orElse(recorded.state()));
    }

    /** The record knows why a member is out, which the engine forgets at a restart. */
    private Pool.Member whileOpen(Pool pool, DiskStatus disk) {
        return pool.member(disk.id())
                .filter(recorded -> recorded.state().isOut() && disk.state().isOut())
                .map(this::out)
                .orElseGet(() -> new Pool.Member(disk.id(), disk.state()));
    }

    private Pool.Member out(Pool.Member recorded) {
        return recorded.state() == MemberState.FAILED
                ? recorded
                : new Pool.Member(recorded.id(), absence(recorded.id()).orElse(MemberState.STALE));
    }

    private Optional<MemberState> absence(UUID id) {
        return switch (finder.lastStateOf(id)) {
            case ONLINE -> Optional.empty();
            case FAILED -> Optional.of(MemberState.FAILED);
            case MISSING -> Optional.of(MemberState.MISSING);
        };
    }

    private String error(PoolStatus status, List<Pool.Member> members) {
        List<String> troubles = new ArrayList<>();
        for (Pool.Member member : members) {
            if (member.state().isOut()) {
                troubles.add("The disk %s %s.".formatted(disks.nameOf(member.id()), Members.describe(member.state())));
                status.member(member.id())
                        .filter(disk -> disk.state() == MemberState.FAILED)
                        .map(DiskStatus::error)
                        .ifPresent(troubles::add);
            }
        }
        if (status.rebuildError() != null) {
            troubles.add(status.rebuildError());
        }
        return troubles.isEmpty() ? null : String.join(" ", troubles);
    }
}
