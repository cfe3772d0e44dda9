package io.hotblock.caching.shared;

import io.hotblock.engine.Command;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Keeps every shared cache open, and its record and claims in step with its labels. A record is written last and
 * deleted first, so SSDs that are claimed without one are left from a crash, and are freed.
 *
 * <p>A virtual disk's lock is taken before that of its shared cache.
 */
@Component
public class SharedCacheReconciler {
    private static final Logger log = LoggerFactory.getLogger(SharedCacheReconciler.class);

    private final SharedCaches caches;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final VirtualDisks virtualDisks;

    private final Map<UUID, String> whyClosed = new ConcurrentHashMap<>();

    /** Those whose claims are ahead of their labels on purpose. */
    private final Set<UUID> changing = ConcurrentHashMap.newKeySet();

    SharedCacheReconciler(
            SharedCaches caches,
            DiskClaims claims,
            DiskFinder finder,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            VirtualDisks virtualDisks) {
        this.caches = caches;
        this.claims = claims;
        this.finder = finder;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.virtualDisks = virtualDisks;
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile(EngineState engineState) {
        for (SharedCache cache : caches.all()) {
            SharedCacheStatus status = engineState.sharedCaches().get(cache.id());
            if (status == null
                    || anyReturned(status)
                    || !status.leaving().isEmpty()
                    || !surplus(cache, status).isEmpty()) {
                schedule(cache.id());
            }
        }
        for (DiskUse use : claims.uses()) {
            if (use.role() == DiskUse.Role.SHARED_CACHE && caches.find(use.id()).isEmpty()) {
                schedule(use.id());
            }
        }
    }

    /** Empty while it is not open. */
    public Optional<SharedCacheStatus> status(UUID id) {
        return Optional.ofNullable(placement.state().sharedCaches().get(id));
    }

    public String whyClosed(UUID id) {
        return whyClosed.getOrDefault(id, "It is being opened.");
    }

    /** Opens it if need be, tries the SSDs that are out again, and returns those that are there. */
    public List<DiskRef> gather(UUID id) {
        if (status(id)
                .filter(status -> status.hasLabels() && !anyToTakeBack(status))
                .isEmpty()) {
            locks.run(id, () -> caches.find(id).ifPresent(this::open));
        }
        return present(id);
    }

    /** Until {@link #endChange}, nothing else changes it, and no SSD that is claimed for it is freed. */
    void beginChange(SharedCache cache) {
        if (!changing.add(cache.id())) {
            throw Refusal.conflict(
                    "busy",
                    "The SSDs of shared cache \"%s\" are being changed. Wait for that job, or cancel it."
                            .formatted(cache.name()));
        }
    }

    void endChange(UUID id) {
        changing.remove(id);
        background.hurry(id);
    }

    public boolean isChanging(UUID id) {
        return changing.contains(id);
    }

    /** Labels its claimed SSDs and records it, or else frees them. */
    public void create(SharedCache cache, boolean wipe) {
        locks.run(cache.id(), () -> {
            try {
                follow(cache, send(cache, cache.sizeBytes(), refs(cache, null, true), wipe));
            } catch (RuntimeException e) {
                discard(cache.id());
                throw e;
            }
        });
    }

    /**
     * Gives it the SSDs, the mirror and the size of {@code wanted}. An SSD that it leaves out is freed once no virtual
     * disk has space on it. SSDs that have failed with errors are tried again only with {@code retriesFailed}.
     */
    void change(SharedCache wanted, boolean wipe, boolean retriesFailed) {
        UUID id = wanted.id();
        locks.run(id, () -> {
            SharedCache standing = caches.find(id).orElseThrow(() -> Refusal.notFound("shared cache", wanted.name()));
            SharedCacheStatus before = status(id).orElseGet(() -> open(standing));
            // If all SSDs are lost, the size also keeps their successors within the system's limit.
            Long sizeBytes =
                    before.hasLabels() && before.bytesPerSsd() == wanted.bytesPerSsd() ? null : wanted.capacityBytes();
            try {
                follow(wanted, send(wanted, sizeBytes, refs(wanted, before, retriesFailed), wipe));
            } catch (RuntimeException e) {
                status(id).ifPresent(status -> follow(standing, status));
                throw e;
            }
        });
    }

    /** Lets go of the SSDs that its virtual disks have left. */
    void dismissLeaving(UUID id) {
        locks.run(id, () -> caches.find(id).ifPresent(cache -> change(cache, false, false)));
    }

    /** Frees the SSDs that are claimed for it and no longer part of it. */
    public void settle(UUID id) {
        locks.run(
                id,
                () -> caches.find(id)
                        .flatMap(cache -> status(id).map(status -> surplus(cache, status)))
                        .orElse(List.of())
                        .forEach(ssd -> {
                            claims.unlabel(ssd);
                            claims.drop(ssd);
                        }));
    }

    /** Gives up a virtual disk's space in it, with any dirty data. */
    void evict(UUID id, UUID virtualDisk) {
        locks.run(id, () -> placement.anyLoop().control(new Command.LeaveSharedCache(id, virtualDisk), Void.class));
    }

    /** For a deleted virtual disk. Returns false if an SSD that may still have space of it is out of reach. */
    public boolean evictEverywhere(UUID virtualDisk) {
        boolean done = true;
        for (SharedCache cache : caches.all()) {
            SharedCacheStatus status = status(cache.id()).orElse(null);
            done &= status != null && status.isWhole();
            if (status != null && status.hasTenant(virtualDisk)) {
                try {
                    evict(cache.id(), virtualDisk);
                } catch (Refusal refusal) {
                    log.warn("Virtual disk {} keeps its space in {}: {}", virtualDisk, cache.name(), refusal.detail());
                    done = false;
                }
            }
        }
        return done;
    }

    /** Clears away a shared cache that has no record, as far as its SSDs allow. The caller holds its lock. */
    public void discard(UUID id) {
        try {
            SharedCacheStatus status = status(id).orElseGet(() -> openWithLateSsds(id, Duration.ZERO));
            if (!status.tenants().isEmpty()) {
                // Nothing with tenants is ever deleted, so it is the record that was lost.
                String name = claimed(id).get(0).use().name();
                follow(new SharedCache(id, name, status.mirror(), null, 0, 0, List.of(), false), status);
                return;
            }
            placement.anyLoop().control(new Command.DeleteSharedCache(id), Void.class);
        } catch (Refusal refusal) {
            log.debug("Shared cache {} is taken apart SSD by SSD: {}", id, refusal.detail());
            status(id).ifPresent(open -> placement.anyLoop().control(new Command.CloseSharedCache(id), Void.class));
        }
        claims.releaseAll(id);
        whyClosed.remove(id);
    }

    private void schedule(UUID id) {
        if (!locks.isTaken(id) && !isChanging(id)) {
            background.retry(
                    id,
                    () -> locks.run(id, () -> {
                        if (!isChanging(id)) {
                            caches.find(id).ifPresentOrElse(this::repair, () -> discard(id));
                        }
                    }));
        }
    }

    private void repair(SharedCache recorded) {
        UUID id = recorded.id();
        SharedCacheStatus status = status(id).filter(open -> !anyReturned(open)).orElseGet(() -> open(recorded));
        SharedCache cache = caches.find(id).orElseThrow();
        if (status.hasLabels() && (anyReturned(status) || !status.leaving().isEmpty())) {
            change(cache, false, false);
        }
        // A change that has begun meanwhile claims its SSDs only after it has said so.
        List<Disk> surplus = status(id)
                .map(now -> surplus(caches.find(id).orElseThrow(), now))
                .orElse(List.of());
        if (!surplus.isEmpty() && !isChanging(id)) {
            surplus.forEach(claims::unlabel);
            surplus.forEach(claims::drop);
        }
    }

    private SharedCacheStatus open(SharedCache cache) {
        Optional<SharedCacheStatus> before = status(cache.id());
        SharedCacheStatus status;
        try {
            status = openWithLateSsds(cache.id(), before.isPresent() ? Duration.ZERO : DiskFinder.SSD_PATIENCE);
        } catch (Refusal refusal) {
            whyClosed.put(cache.id(), refusal.detail());
            throw refusal;
        }
        whyClosed.remove(cache.id());
        follow(cache, status);
        if (before.filter(old -> old.disks().equals(status.disks())).isEmpty()) {
            virtualDisks.all().stream()
                    .filter(disk -> disk.shares(cache.id()))
                    .forEach(disk -> background.hurry(disk.id()));
        }
        return status;
    }

    private SharedCacheStatus openWithLateSsds(UUID id, Duration patience) {
        finder.await(claimed(id), patience);
        return placement.anyLoop().control(new Command.OpenSharedCache(id, present(id)), SharedCacheStatus.class);
    }

    private SharedCacheStatus send(SharedCache cache, Long sizeBytes, List<DiskRef> ssds, boolean wipe) {
        var command = new Command.SetSharedCache(cache.id(), cache.name(), ssds, cache.mirror(), sizeBytes, wipe);
        return placement.anyLoop().control(command, SharedCacheStatus.class);
    }

    private void follow(SharedCache cache, SharedCacheStatus status) {
        if (status.hasLabels()) {
            claims.labelledIfOnline(status.disks());
            caches.save(cache.following(status));
        }
    }

    /** A member that is out is looked for again, so that the engine can take it back. */
    private List<DiskRef> refs(SharedCache cache, SharedCacheStatus status, boolean retriesFailed) {
        List<Disk> claimed = claimed(cache.id());
        return cache.disks().stream()
                .map(id -> claimed.stream()
                        .filter(ssd -> ssd.id().equals(id))
                        .findAny()
                        .map(ssd -> ref(ssd, status, retriesFailed))
                        .orElse(new DiskRef(id, "", false, false, true)))
                .toList();
    }

    private DiskRef ref(Disk ssd, SharedCacheStatus status, boolean retriesFailed) {
        MemberState state = status == null ? null : status.stateOf(ssd.id());
        if (state == null || state == MemberState.ONLINE) {
            return ssd.ref();
        }
        var out = new DiskRef(ssd.id(), "", ssd.simulated(), false, true);
        return state == MemberState.FAILED && !retriesFailed && !lacksSpace(status, ssd)
                ? out
                : finder.locate(ssd.id()).map(Disk::ref).orElse(out);
    }

    /** Whether an SSD can be read that is out, or that failed, was taken out and may hold dirty data. */
    private boolean anyToTakeBack(SharedCacheStatus status) {
        return claimed(status.id()).stream().anyMatch(ssd -> {
            MemberState state = status.stateOf(ssd.id());
            boolean isWanted = state == null ? mayHoldDirtyData(ssd.id()) : state != MemberState.ONLINE;
            return isWanted && finder.locate(ssd.id()).isPresent();
        });
    }

    /** One that failed with errors is left to the admin, or it would fail and rejoin over and over. */
    private boolean anyReturned(SharedCacheStatus status) {
        return claimed(status.id()).stream().anyMatch(ssd -> {
            MemberState state = status.stateOf(ssd.id());
            boolean away = state == MemberState.MISSING
                    || state == MemberState.STALE
                    || (state == null && !status.hasLabels())
                    || (lacksSpace(status, ssd) && finder.hasRoom(ssd));
            return away && finder.absence(ssd).isEmpty() && ssd.isLabelledFor(status.id());
        });
    }

    private static boolean lacksSpace(SharedCacheStatus status, Disk ssd) {
        return status.disks().stream().anyMatch(member -> member.id().equals(ssd.id()) && member.lacksSpace());
    }

    /** With no label to be read, the record alone says which SSDs are part of it. */
    private List<Disk> surplus(SharedCache cache, SharedCacheStatus status) {
        return claimed(cache.id()).stream()
                .filter(ssd -> !cache.disks().contains(ssd.id()) && !mayHoldDirtyData(ssd.id()))
                .filter(ssd -> status.hasLabels() ? status.stateOf(ssd.id()) == null : !ssd.isLabelledFor(cache.id()))
                .toList();
    }

    private List<DiskRef> present(UUID id) {
        return claimed(id).stream()
                .filter(ssd -> finder.absence(ssd).isEmpty())
                .map(Disk::ref)
                .toList();
    }

    private List<Disk> claimed(UUID id) {
        return claims.of(id, DiskUse.Role.SHARED_CACHE);
    }

    /** Whether a write-back cache counts on the SSD. It does until it has moved off it, even while it is offline. */
    private boolean mayHoldDirtyData(UUID ssd) {
        return virtualDisks.all().stream()
                .anyMatch(disk -> disk.writesBack() && disk.cache().disks().contains(ssd));
    }
}
