package io.hotblock.pool;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Health;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Replacement;
import io.hotblock.engine.Snapshot;
import io.hotblock.etag.ETags;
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
    private final ETags tags;

    PoolViews(Pools pools, Disks disks, DiskFinder finder, ETags tags) {
        this.pools = pools;
        this.disks = disks;
        this.finder = finder;
        this.tags = tags;
    }

    public PoolView of(Pool pool, Snapshot snapshot) {
        PoolStatus status = snapshot.pools().get(pool.id());
        List<Disk> claimed = pools.disksOf(pool.id());
        List<Pool.Member> members = status == null
                ? pool.members().stream().map(this::whileClosed).toList()
                : status.disks().stream()
                        .map(disk -> whileOpen(pool, disk, status))
                        .toList();
        List<UUID> spares = pools.sparesOf(pool.id()).stream().map(Disk::id).toList();
        long lostBytes = status == null ? 0 : status.lostBytes();
        long undecidedBytes = status == null ? 0 : status.undecidedBytes();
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
                spares,
                pool.scrub().everyDays(),
                new PoolView.Scrub(
                        status == null ? null : status.scrubProgress(),
                        pool.scrub().last(),
                        pool.scrub().nextAt()),
                status == null ? List.of() : damage(status),
                lostBytes + undecidedBytes,
                lostBytes,
                undecidedBytes,
                pools.hasOlderCopies(pool.id()),
                tags.of(PoolAdmin.settings(pool, spares)));
    }

    private static List<PoolView.Damage> damage(PoolStatus status) {
        return status.damage().stream()
                .map(it -> new PoolView.Damage(
                        status.nameOf(it.virtualDisk()).orElse(null),
                        it.offsetBytes(),
                        it.lengthBytes(),
                        it.suspects().isEmpty() ? PoolView.Damage.Kind.LOST : PoolView.Damage.Kind.UNDECIDED,
                        it.suspects()))
                .toList();
    }

    private Pool.Member whileClosed(Pool.Member recorded) {
        return recorded.state().isOut()
                ? out(recorded)
                : new Pool.Member(recorded.id(), absence(recorded.id()).orElse(recorded.state()));
    }

    /** The record knows why a member is out, which the engine forgets at a restart. */
    private Pool.Member whileOpen(Pool pool, DiskStatus disk, PoolStatus status) {
        UUID successor = status.copies().stream()
                .filter(copy -> copy.old().equals(disk.id()))
                .map(Replacement::successor)
                .findAny()
                .orElse(null);
        return pool.member(disk.id())
                .filter(recorded -> recorded.state().isOut() && disk.state().isOut())
                .map(this::out)
                .orElseGet(() -> new Pool.Member(disk.id(), disk.state(), successor));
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
