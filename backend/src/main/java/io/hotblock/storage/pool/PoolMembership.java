package io.hotblock.storage.pool;

import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Replacement;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.PoolEvents.MemberChanged;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Makes a pool's record and its claims follow its labels, whatever step a crash or a failure interrupted. */
@Component
class PoolMembership {
    private static final Logger log = LoggerFactory.getLogger(PoolMembership.class);

    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final BackgroundTasks background;
    private final ApplicationEventPublisher events;

    private record Reread(UUID disk) {}

    PoolMembership(
            Pools pools,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            BackgroundTasks background,
            ApplicationEventPublisher events) {
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.background = background;
        this.events = events;
    }

    /** Completes "The disk …". */
    static String describe(MemberState state) {
        return switch (state) {
            case ONLINE -> "is up to date";
            case REBUILDING -> "is being rebuilt";
            case FAILED -> "has failed";
            case MISSING -> "is missing";
            case STALE -> "is out of date";
        };
    }

    static Refusal notAMember(Pool pool, String diskName) {
        return new Refusal(
                HttpStatus.NOT_FOUND,
                "not-found",
                "The disk %s is not a member of pool \"%s\".".formatted(diskName, pool.name()));
    }

    private static boolean isListed(Disk disk, PoolStatus status) {
        return status.member(disk.id()).isPresent()
                || status.copies().stream().anyMatch(copy -> copy.replacement().equals(disk.id()));
    }

    /** Capacities move a little with the pool's own metadata, which is not worth a write to the store. */
    private static List<?> shapes(List<Pool.Group> groups) {
        return groups.stream()
                .map(group -> List.of(group.id(), group.disks(), group.memberBytes()))
                .toList();
    }

    /** Never blocks. */
    boolean areRecorded(Pool pool, PoolStatus status) {
        return shapes(pool.groups()).equals(shapes(Pool.Group.of(status)))
                && pools.disksOf(pool.id()).stream().allMatch(disk -> isListed(disk, status))
                && status.disks().stream()
                        .allMatch(disk -> pool.member(disk.id())
                                .filter(member -> agree(member, disk))
                                .isPresent());
    }

    /**
     * Follows the pool as it is now, and returns its status. The caller holds its lock. An offline pool is left alone:
     * the disks that brought it down show as failed, yet its labels still count on them.
     */
    Optional<PoolStatus> follow(UUID id) {
        Optional<PoolStatus> working = Optional.ofNullable(
                        placement.state().pools().get(id))
                .filter(status -> status.state() != Health.OFFLINE);
        working.ifPresent(status -> pools.find(id).ifPresent(pool -> follow(pool, status)));
        return working;
    }

    void follow(Pool pool, PoolStatus status) {
        List<Pool.Member> members = status.disks().stream()
                .map(disk -> pool.member(disk.id())
                        .filter(member -> agree(member, disk))
                        .orElseGet(() -> new Pool.Member(disk.id(), stateOf(disk))))
                .toList();
        members.forEach(member -> claims.claimListed(member.id(), pool.use(DiskUse.Role.POOL)));
        List<UUID> successors =
                status.copies().stream().map(Replacement::replacement).toList();
        successors.forEach(disk -> claims.claimListed(disk, pool.use(DiskUse.Role.POOL)));
        claims.labelled(successors);
        claims.labelled(members.stream()
                .filter(member -> !member.state().isOut())
                .map(Pool.Member::id)
                .toList());
        pools.update(pool.id(), now -> now.withLayout(status.capacityBytes(), Pool.Group.of(status), members));
        for (Disk disk : pools.disksOf(pool.id())) {
            if (!isListed(disk, status)) {
                // Nothing is written to a replaced disk, which may hang.
                claims.drop(disk);
                background.start(new Reread(disk.id()), () -> finder.locate(disk.id()));
            }
        }
        if (!pool.members().isEmpty()) {
            members.stream()
                    .filter(member -> !pool.members().contains(member))
                    .filter(member -> pool.member(member.id()).isPresent() || member.state() != MemberState.ONLINE)
                    .forEach(member -> announce(pool, member));
        }
    }

    /** The first reason for a member to be out stands, so that one that failed is not taken for merely stale later. */
    private static boolean agree(Pool.Member recorded, DiskStatus now) {
        return recorded.state() == now.state()
                || (recorded.state().isOut() && now.state().isOut());
    }

    /** To the engine, a disk that is pulled has failed, and one that it was not given is missing. */
    private MemberState stateOf(DiskStatus disk) {
        if (!disk.state().isOut()) {
            return disk.state();
        }
        return switch (finder.stateOf(disk.id())) {
            case ONLINE -> disk.state();
            case FAILED -> MemberState.FAILED;
            case MISSING -> MemberState.MISSING;
        };
    }

    private void announce(Pool pool, Pool.Member member) {
        log.atLevel(member.state().isOut() ? Level.WARN : Level.INFO)
                .log("The disk {} of pool {} {}.", disks.nameOf(member.id()), pool.name(), describe(member.state()));
        events.publishEvent(new MemberChanged(pool.id(), pool.name(), member.id(), member.state()));
    }
}
