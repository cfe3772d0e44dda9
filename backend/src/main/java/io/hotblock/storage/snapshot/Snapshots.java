package io.hotblock.storage.snapshot;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CloneOrigin;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.SnapshotDirectory;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** The snapshots that virtual disks have, from the oldest. Their pool's labels are the only record of them. */
@Component
public class Snapshots implements SnapshotDirectory {
    private final Pools pools;
    private final LoopPlacement placement;
    private final Clock clock;

    /** By name, what would be harmed with a virtual disk's dirty data. */
    public record Pending(List<String> snapshots, List<String> clones) {
        public static final Pending NONE = new Pending(List.of(), List.of());
    }

    Snapshots(Pools pools, LoopPlacement placement, Clock clock) {
        this.pools = pools;
        this.placement = placement;
        this.clock = clock;
    }

    /** Asks the engine, which waits for no disk. None outside a pool; an {@code offline} refusal while that is closed. */
    public List<SnapshotStatus> of(VirtualDisk disk) {
        return disk.poolId() == null ? List.of() : ask(disk, false);
    }

    public Optional<SnapshotStatus> find(VirtualDisk disk, String name) {
        return of(disk).stream()
                .filter(snapshot -> snapshot.name().equals(name))
                .findAny();
    }

    @Override
    public SnapshotStatus require(VirtualDisk disk, String name) {
        return find(disk, name)
                .orElseThrow(() -> new Refusal(
                        HttpStatus.NOT_FOUND,
                        "not-found",
                        "Virtual disk \"%s\" has no snapshot \"%s\".".formatted(disk.name(), name)));
    }

    public boolean isLocked(SnapshotStatus snapshot) {
        return snapshot.lockedUntil() != null && snapshot.lockedUntil() > clock.millis();
    }

    /** With the clones of deleted snapshots, and the clones of clones. */
    public Pending pending(VirtualDisk disk) {
        PoolStatus pool =
                disk.poolId() == null ? null : placement.state().pools().get(disk.poolId());
        if (pool == null) {
            return Pending.NONE;
        }
        Set<UUID> reached = new HashSet<>();
        Set<String> clones = new TreeSet<>();
        for (int before = -1; before < reached.size(); ) {
            before = reached.size();
            for (VirtualDiskSummary listed : pool.virtualDisks()) {
                CloneOrigin origin =
                        listed.history() == null ? null : listed.history().cloneOf();
                if (origin != null
                        && (reached.contains(origin.virtualDisk())
                                || (origin.virtualDisk().equals(disk.id()) && origin.isPending()))) {
                    reached.add(listed.id());
                    clones.add(listed.name());
                }
            }
        }
        return new Pending(
                of(disk).stream()
                        .filter(SnapshotStatus::isPending)
                        .map(SnapshotStatus::name)
                        .toList(),
                List.copyOf(clones));
    }

    /** Has the engine work out more of their unique bytes. This reads the disks. */
    void measure(VirtualDisk disk) {
        ask(disk, true);
    }

    private List<SnapshotStatus> ask(VirtualDisk disk, boolean measure) {
        Pool pool = pools.find(disk.poolId()).orElseThrow(() -> Refusal.notFound("virtual disk", disk.name()));
        if (!pools.isOpen(pool.id())) {
            throw pools.offline(pool);
        }
        return List.of(placement
                .loopOf(pool.id())
                .control(new Command.Snapshots(pool.id(), disk.id(), measure), SnapshotStatus[].class));
    }

    /** What a replica shows. One that lost dirty data with a cache does not count. */
    public static Optional<SnapshotStatus> newestWhole(List<SnapshotStatus> oldestFirst) {
        return oldestFirst.stream().filter(snapshot -> !snapshot.hasLoss()).reduce((older, newer) -> newer);
    }
}
