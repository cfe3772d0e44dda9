package io.hotblock.storage.disk;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.platform.problem.Refusal;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Gives each disk to at most one user. A claim is stored before its disk is labelled, and outlasts the label. */
@Component
public class DiskClaims {
    private static final Logger log = LoggerFactory.getLogger(DiskClaims.class);

    private final DiskStore store;
    private final Disks disks;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final SsdClearing clearing;
    private final LockedLabels lockedLabels;

    DiskClaims(
            DiskStore store,
            Disks disks,
            DiskFinder finder,
            LoopPlacement placement,
            SsdClearing clearing,
            LockedLabels lockedLabels) {
        this.store = store;
        this.disks = disks;
        this.finder = finder;
        this.placement = placement;
        this.clearing = clearing;
        this.lockedLabels = lockedLabels;
    }

    /** The disks that {@code owner} has claimed in this role. */
    public List<Disk> of(UUID owner, DiskUse.Role role) {
        return store.all().stream()
                .filter(disk -> disk.use() != null
                        && disk.use().id().equals(owner)
                        && disk.use().role() == role)
                .toList();
    }

    /** Everything that has a claim. */
    public List<DiskUse> uses() {
        return store.all().stream()
                .map(Disk::use)
                .filter(use -> use != null)
                .distinct()
                .toList();
    }

    /** Reads those of the disks that are free, so that a decision to claim them rests on fresh facts. */
    public void examine(List<Disk> wanted) {
        wanted.stream()
                .filter(disk -> disk.use() == null)
                .forEach(disk -> finder.locate(disk.id()).ifPresent(lockedLabels::examine));
    }

    /** Why {@code use} cannot have the disk together with {@code others}. Reads no disk. */
    public Optional<Refusal> obstacle(Disk disk, DiskUse use, Collection<UUID> others) {
        if (use.isSameAs(disk.use())) {
            return Optional.empty();
        }
        if (use.needsSsd() && disk.media() != Media.SSD) {
            return Optional.of(disk.refusal("not-an-ssd", "is not an SSD. If it is one, set its media to \"ssd\"."));
        }
        if (disk.use() != null) {
            return Optional.of(disk.refusal("disk-in-use", disk.use().describe() + "."));
        }
        if (use.role() == DiskUse.Role.ADOPTED && clearing.of(disk).isPresent()) {
            return Optional.of(disk.refusal("disk-in-use", "still holds data of the cache that it has left."));
        }
        Presence presence = store.presence(disk.id());
        if (!presence.isOnline()) {
            return finder.absence(disk);
        }
        for (Disk other : store.all()) {
            Presence near = store.presence(other.id());
            if (!other.id().equals(disk.id())
                    && (other.use() != null || others.contains(other.id()))
                    && near.isOnline()
                    && (near.device().overlaps(presence.device())
                            || near.device().contains(presence.device()))) {
                String role =
                        other.use() == null ? "is listed too" : other.use().describe();
                return Optional.of(disk.refusal("disk-in-use", "overlaps " + other.path() + ", which " + role + "."));
            }
        }
        return held(disk).or(() -> lockedLabels.obstacle(disk, use));
    }

    /** Claims all of the disks that {@code field} names, or none. */
    public List<Disk> claim(String field, List<UUID> ids, DiskUse use) {
        return store.atomically(() -> {
            List<Disk> wanted = disks.named(field, ids);
            for (Disk disk : wanted) {
                obstacle(disk, use, ids).ifPresent(refusal -> {
                    throw refusal.onField(field);
                });
            }
            List<Disk> claimed = wanted.stream().map(disk -> disk.withUse(use)).toList();
            store.save(claimed);
            return claimed;
        });
    }

    /** Claims the unused disks whose labels say that they belong to {@code use}, and returns whether there were any. */
    public boolean reclaim(DiskUse use) {
        return store.atomically(() -> {
            List<Disk> strays = store.all().stream()
                    .filter(disk -> disk.use() == null && disk.hasOwnLabel() && disk.isLabelledFor(use.id()))
                    .map(disk -> disk.withUse(use))
                    .toList();
            store.save(strays);
            return !strays.isEmpty();
        });
    }

    /** Claims a disk that its pool's labels list, if it is that pool's spare, or is unused and has its label. */
    public void claimListed(UUID id, DiskUse member) {
        store.atomically(() -> {
            store.find(id)
                    .filter(disk -> disk.use() == null
                            ? disk.isLabelledFor(member.id())
                            : disk.use().id().equals(member.id()))
                    .ifPresent(disk -> store.save(List.of(disk.withUse(member))));
            return null;
        });
    }

    /** Hands a claim on, if the disk still has it, and returns whether it did. The disk is never free in between. */
    public boolean transfer(UUID id, DiskUse from, DiskUse to) {
        return store.atomically(() -> {
            Optional<Disk> held = store.find(id).filter(disk -> from.isSameAs(disk.use()));
            held.ifPresent(disk -> store.save(List.of(disk.withUse(to))));
            return held.isPresent();
        });
    }

    /** Has the owner's claims show its present name. */
    public void rename(UUID owner, String name) {
        store.atomically(() -> {
            store.save(store.all().stream()
                    .filter(disk -> disk.use() != null
                            && disk.use().id().equals(owner)
                            && !disk.use().name().equals(name))
                    .map(disk -> disk.withUse(new DiskUse(disk.use().role(), owner, name)))
                    .map(disk -> disk.isLabelledFor(owner)
                            ? disk.withContent(disk.use().labelOf(disk.id()))
                            : disk)
                    .toList());
            return null;
        });
    }

    /** Notes that the engine has labelled these claimed disks: from now on only that label identifies them. */
    public void labelled(Collection<UUID> ids) {
        ids.forEach(clearing::forget);
        store.atomically(() -> {
            store.save(ids.stream()
                    .flatMap(id -> store.find(id).stream())
                    .filter(disk -> disk.use() != null)
                    .map(disk -> disk.withContent(disk.use().labelOf(disk.id())))
                    .toList());
            return null;
        });
    }

    /** As {@link #labelled}, for those of a cache's SSDs that are online. */
    public void labelledIfOnline(List<DiskStatus> ssds) {
        labelled(ssds.stream()
                .filter(ssd -> ssd.state() == MemberState.ONLINE)
                .map(DiskStatus::id)
                .toList());
    }

    /** Notes that its claimant has erased the disk, so that it is no longer sought by a label. */
    public void erased(Disk claimed) {
        updateIfStillClaimed(claimed, disk -> disk.withContent(Disk.ERASED));
    }

    /** Whether it was mounted or held when it was last read. */
    public Optional<Refusal> held(Disk disk) {
        return Optional.of(store.presence(disk.id()))
                .filter(Presence::busy)
                .map(presence -> disk.refusal("disk-in-use", DiskFinder.held(presence.device())));
    }

    /**
     * Takes the owner's label off a disk that the engine has closed, and hosts' data off an SSD. An SSD that is away is
     * seen to when it is back; any other disk keeps its label then, and needs a wipe.
     */
    public void unlabel(Disk claimed) {
        UUID owner = claimed.use().id();
        // The clearing of a shared SSD needs its label, which says whose data it holds.
        boolean isShared = claimed.use().role() == DiskUse.Role.SHARED_CACHE;
        Optional<Disk> found = finder.locate(claimed.id());
        found.filter(disk -> disk.isLabelledFor(owner) && !isShared).ifPresent(disk -> {
            try {
                placement.anyLoop().control(new Command.ReleaseDisk(disk.path(), owner), Void.class);
            } catch (Refusal refusal) {
                log.warn("The disk {} keeps its label: {}", disk.path(), refusal.detail());
            }
            finder.locate(disk.id());
        });
        if (claimed.use().needsSsd()) {
            clearing.begin(claimed);
        }
    }

    /** Ends a claim, unless it has already passed to another. */
    public void drop(Disk claimed) {
        updateIfStillClaimed(
                claimed, disk -> (isUnread(disk) ? disk.withContent(Disk.HOSTS_DATA) : disk).withUse(null));
    }

    private void updateIfStillClaimed(Disk claimed, UnaryOperator<Disk> change) {
        store.atomically(() -> {
            store.find(claimed.id())
                    .filter(disk -> claimed.use().isSameAs(disk.use()))
                    .map(change)
                    .ifPresent(disk -> store.save(List.of(disk)));
            return null;
        });
    }

    /** An adopted disk that is given back while it is away may hold anything. */
    private boolean isUnread(Disk disk) {
        return disk.isAdopted() && !store.presence(disk.id()).isOnline();
    }

    /** Frees every disk of a pool or a virtual disk that is gone. */
    public void releaseAll(UUID owner) {
        for (DiskUse.Role role : DiskUse.Role.values()) {
            for (Disk disk : of(owner, role)) {
                unlabel(disk);
                drop(disk);
            }
        }
    }
}
