package io.hotblock.engine;

import io.hotblock.engine.Reply.CloneOrigin;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.UUID;

/** What a pool's labels list, with the indexes and sums that would otherwise be worked out at each look. */
final class PoolListing extends AbstractList<VirtualDiskSummary> implements RandomAccess {
    private final List<VirtualDiskSummary> all;
    private final Map<UUID, VirtualDiskSummary> byId = new HashMap<>();
    private final Map<UUID, List<String>> clones = new HashMap<>();
    private final List<VirtualDiskSummary> partsOfMoves = new ArrayList<>();
    private double mayNeedBytes;
    private long snapshotBytes;

    private PoolListing(Collection<VirtualDiskSummary> listed) {
        all = List.copyOf(listed);
        all.forEach(this::index);
    }

    static PoolListing of(Collection<VirtualDiskSummary> listed) {
        return listed instanceof PoolListing known ? known : new PoolListing(listed);
    }

    private void index(VirtualDiskSummary disk) {
        byId.put(disk.id(), disk);
        snapshotBytes += disk.history() == null ? 0 : disk.history().snapshotBytes();
        if (disk.isArriving() || disk.movedTo() != null) {
            partsOfMoves.add(disk);
            return;
        }
        CloneOrigin origin = disk.history() == null ? null : disk.history().cloneOf();
        if (origin != null) {
            clones.computeIfAbsent(origin.virtualDisk(), id -> new ArrayList<>())
                    .add(disk.name());
        }
        if (disk.thin()) {
            // Overwriting what a snapshot holds takes new space too.
            boolean hasSnapshots = disk.history() != null && disk.history().snapshots() > 0;
            mayNeedBytes +=
                    (double) (hasSnapshots ? disk.sizeBytes() : Math.max(0, disk.sizeBytes() - disk.usedBytes()));
        }
    }

    @Override
    public VirtualDiskSummary get(int index) {
        return all.get(index);
    }

    @Override
    public int size() {
        return all.size();
    }

    Optional<VirtualDiskSummary> find(UUID id) {
        return Optional.ofNullable(byId.get(id));
    }

    List<String> clonesOf(UUID id) {
        return List.copyOf(clones.getOrDefault(id, List.of()));
    }

    List<VirtualDiskSummary> partsOfMoves() {
        return List.copyOf(partsOfMoves);
    }

    /** What the thin ones could still take. */
    double mayNeedBytes() {
        return mayNeedBytes;
    }

    long snapshotBytes() {
        return snapshotBytes;
    }
}
