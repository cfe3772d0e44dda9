package io.hotblock.storage.pool;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.GroupStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Replacement;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.web.etag.ETags;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Joins the records of pools with what the engine says of them. Never blocks. */
@Component
public class PoolViews {
    private final Pools pools;
    private final Disks disks;
    private final DiskFinder finder;
    private final ETags tags;
    private final RepairCounts repairs;
    private final Forecasts forecasts;
    private final MovesUnderWay moves;
    private final DefaultCaches defaultCaches;

    PoolViews(
            Pools pools,
            Disks disks,
            DiskFinder finder,
            ETags tags,
            RepairCounts repairs,
            Forecasts forecasts,
            MovesUnderWay moves,
            DefaultCaches defaultCaches) {
        this.pools = pools;
        this.disks = disks;
        this.finder = finder;
        this.tags = tags;
        this.repairs = repairs;
        this.forecasts = forecasts;
        this.moves = moves;
        this.defaultCaches = defaultCaches;
    }

    public PoolView of(Pool pool, EngineState engineState) {
        Optional<PoolStatus> open = Optional.ofNullable(engineState.pools().get(pool.id()));
        List<Disk> claimed = pools.disksOf(pool.id());
        List<PoolView.Group> groups = open.map(status -> status.groups().stream()
                        .map(group -> whileOpen(pool, group))
                        .toList())
                .orElseGet(() -> pool.groups().stream()
                        .map(group -> whileClosed(pool, group))
                        .toList());
        List<PoolView.Member> members = open.map(status -> status.disks().stream()
                        .map(disk -> whileOpen(pool, disk, status))
                        .toList())
                .orElseGet(() -> pool.members().stream()
                        .map(member -> whileClosed(pool, member))
                        .toList());
        List<UUID> spares = pools.sparesOf(pool.id()).stream().map(Disk::id).toList();
        long lostBytes = open.map(PoolStatus::lostBytes).orElse(0L);
        long undecidedBytes = open.map(PoolStatus::undecidedBytes).orElse(0L);
        CacheRequest defaultCache = defaultCaches.of(pool.id());
        return new PoolView(
                pool.id(),
                pool.name(),
                groups.get(0).raid(),
                open.map(PoolStatus::state).orElse(Health.OFFLINE),
                open.isEmpty() ? pools.whyClosed(pool) : error(open.get(), members),
                open.map(PoolStatus::capacityBytes).orElse(pool.capacityBytes()),
                open.map(PoolStatus::freeBytes).orElse(null),
                open.map(PoolViews::usedBytes).orElse(null),
                open.map(PoolStatus::provisionedBytes).orElse(null),
                open.map(PoolStatus::sumOfSnapshotBytes).orElse(null),
                open.map(PoolStatus::retiredBytes).orElse(null),
                open.map(PoolStatus::isOvercommitted).orElse(false),
                open.map(forecasts::daysUntilFull).orElse(null),
                claimed.stream().map(Disk::id).toList(),
                claimed.stream().anyMatch(Disk::simulated),
                open.map(PoolStatus::spareFailures).orElse(0),
                pool.leastMemberBytes(),
                open.map(PoolStatus::repairedBytes).orElse(0L),
                repairs.ofMetadata(pool.id()),
                open.map(PoolStatus::checksumCoverage).orElse(null),
                open.map(PoolStatus::checksumsLackRoom).orElse(false),
                groups,
                members,
                open.filter(status -> status.rebuildProgress() != null)
                        .map(status -> new PoolView.Rebuild(status.rebuildProgress(), status.rebuildError()))
                        .orElse(null),
                spares,
                pool.scrub().everyDays(),
                new PoolView.Scrub(
                        open.map(PoolStatus::scrubProgress).orElse(null),
                        pool.scrub().last(),
                        pool.scrub().nextAt()),
                open.map(PoolViews::damage).orElse(List.of()),
                lostBytes + undecidedBytes,
                lostBytes,
                undecidedBytes,
                pools.hasOlderCopies(pool.id()),
                open.map(this::moveRemains).orElse(List.of()),
                defaultCache,
                defaultCaches.whyUnavailable(pool.id(), engineState),
                defaultCaches.awaitedBy(pool.id()),
                tags.of(PoolService.settings(pool, spares, defaultCache)));
    }

    /** The room in a group that is being removed is neither free nor used. */
    private static long usedBytes(PoolStatus status) {
        long leavingBytes = status.groups().stream()
                .filter(group -> group.removalProgress() != null)
                .mapToLong(GroupStatus::capacityBytes)
                .sum();
        return Math.max(0, status.capacityBytes() - leavingBytes - status.freeBytes());
    }

    private PoolView.Group whileOpen(Pool pool, GroupStatus group) {
        return new PoolView.Group(
                group.id(),
                group.raid(),
                mediaOf(group.disks()),
                group.state(),
                group.disks(),
                group.capacityBytes(),
                group.usedBytes(),
                group.memberBytes(),
                group.spareFailures(),
                group.rebuildProgress(),
                group.removalProgress() == null ? awaitedRemoval(pool, group.id()) : group.removalProgress());
    }

    private PoolView.Group whileClosed(Pool pool, Pool.Group group) {
        return new PoolView.Group(
                group.id(),
                group.raid(),
                mediaOf(group.disks()),
                Health.OFFLINE,
                group.disks(),
                group.capacityBytes(),
                null,
                group.memberBytes(),
                0,
                null,
                awaitedRemoval(pool, group.id()));
    }

    private static @Nullable Double awaitedRemoval(Pool pool, int group) {
        return Objects.equals(pool.leavingGroup(), group) ? Double.valueOf(0) : null;
    }

    private Media mediaOf(List<UUID> ids) {
        List<Media> all = ids.stream()
                .flatMap(id -> disks.find(id).stream())
                .map(Disk::media)
                .toList();
        return all.isEmpty() || all.contains(Media.HDD) ? Media.HDD : Media.SSD;
    }

    private List<PoolView.MoveRemains> moveRemains(PoolStatus status) {
        return status.partsOfMoves().stream()
                .filter(part -> !moves.isRunning(part.id()))
                .map(part -> new PoolView.MoveRemains(part.id(), part.name(), part.isArriving(), part.usedBytes()))
                .toList();
    }

    private static List<PoolView.Damage> damage(PoolStatus status) {
        return status.damage().stream()
                .map(it -> new PoolView.Damage(
                        status.nameOf(it.virtualDisk()).orElse(null),
                        it.snapshot(),
                        it.offsetBytes(),
                        it.lengthBytes(),
                        it.suspects().isEmpty() ? PoolView.Damage.Kind.LOST : PoolView.Damage.Kind.UNDECIDED,
                        it.suspects()))
                .toList();
    }

    private PoolView.Member whileClosed(Pool pool, Pool.Member recorded) {
        MemberState state = recorded.state().isOut()
                ? out(recorded)
                : absence(recorded.id()).orElse(recorded.state());
        return new PoolView.Member(recorded.id(), state, null, repairs.ofDisk(pool.id(), recorded.id()));
    }

    /** The record knows why a member is out, which the engine forgets at a restart. */
    private PoolView.Member whileOpen(Pool pool, DiskStatus disk, PoolStatus status) {
        UUID successor = status.copies().stream()
                .filter(copy -> copy.old().equals(disk.id()))
                .map(Replacement::replacement)
                .findAny()
                .orElse(null);
        MemberState state = pool.member(disk.id())
                .filter(recorded -> recorded.state().isOut() && disk.state().isOut())
                .map(this::out)
                .orElse(disk.state());
        // The engine's count may be ahead of the last round's.
        long checksumErrors = Math.max(disk.checksumErrors(), repairs.ofDisk(pool.id(), disk.id()));
        return new PoolView.Member(disk.id(), state, successor, checksumErrors);
    }

    private MemberState out(Pool.Member recorded) {
        return recorded.state() == MemberState.FAILED
                ? MemberState.FAILED
                : absence(recorded.id()).orElse(MemberState.STALE);
    }

    private Optional<MemberState> absence(UUID id) {
        return switch (finder.lastStateOf(id)) {
            case ONLINE -> Optional.empty();
            case FAILED -> Optional.of(MemberState.FAILED);
            case MISSING -> Optional.of(MemberState.MISSING);
        };
    }

    private String error(PoolStatus status, List<PoolView.Member> members) {
        List<String> troubles = new ArrayList<>();
        for (PoolView.Member member : members) {
            if (member.state().isOut()) {
                troubles.add("The disk %s %s."
                        .formatted(disks.nameOf(member.id()), PoolMembership.describe(member.state())));
                status.member(member.id())
                        .filter(disk -> disk.state() == MemberState.FAILED)
                        .map(DiskStatus::error)
                        .map(why -> why.endsWith(".") ? why : why + ".")
                        .ifPresent(troubles::add);
            }
        }
        if (status.rebuildError() != null) {
            troubles.add(status.rebuildError());
        }
        return troubles.isEmpty() ? null : String.join(" ", troubles);
    }
}
