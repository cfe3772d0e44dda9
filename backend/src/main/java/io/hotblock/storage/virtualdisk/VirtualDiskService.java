package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.DiskAdopting;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleted;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskDeleting;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskKept;
import io.hotblock.storage.virtualdisk.VirtualDisks.Leftover;
import io.hotblock.web.etag.Conditions;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Makes and deletes virtual disks. */
@Component
class VirtualDiskService {
    private static final Logger log = LoggerFactory.getLogger(VirtualDiskService.class);
    private static final int SECTOR_BYTES = 512;
    private static final String WAY_OUT =
            " If it can never come online again, agree to lose the dirty data, and delete it.";
    private static final String WAY_OUT_HINT = "Send discardDirtyData=true to lose the dirty data.";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskCleanup cleanup;
    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final ApplicationEventPublisher events;
    private final VirtualDiskNames names;
    private final Moves moves;
    private final SnapshotLocks snapshotLocks;
    private final RollbackTurns rollbacks;
    private final FirstCaches firstCaches;

    VirtualDiskService(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            VirtualDiskCleanup cleanup,
            Pools pools,
            Disks disks,
            DiskClaims claims,
            LoopPlacement placement,
            ObjectLocks locks,
            ApplicationEventPublisher events,
            VirtualDiskNames names,
            Moves moves,
            SnapshotLocks snapshotLocks,
            RollbackTurns rollbacks,
            FirstCaches firstCaches) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.cleanup = cleanup;
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.placement = placement;
        this.locks = locks;
        this.events = events;
        this.names = names;
        this.moves = moves;
        this.snapshotLocks = snapshotLocks;
        this.rollbacks = rollbacks;
        this.firstCaches = firstCaches;
    }

    VirtualDisk carve(
            String name,
            String poolName,
            long sizeBytes,
            boolean thin,
            boolean takesDefaultCache,
            Command.@Nullable SnapshotRef cloneOf,
            @Nullable String replica) {
        requireWholeSectors(sizeBytes);
        Pool pool = pools.find(poolName)
                .orElseThrow(() -> Refusal.notFound("pool", poolName).onField("pool"));
        var disk = VirtualDisk.inPool(UUID.randomUUID(), name, sizeBytes, pool.id(), thin);
        var command = new Command.CreateVirtualDisk(disk.id(), pool.id(), name, sizeBytes, thin, cloneOf, replica);
        Runnable carving = () -> locks.run(pool.id(), () -> {
            if (!pools.isOpen(pool.id())) {
                throw pools.offline(pools.require(poolName));
            }
            make(disk, () -> {
                placement.loopOf(pool.id()).control(command, Void.class);
                reconciler.open(disk);
            });
        });
        return names.whileFree(name, null, () -> {
            if (takesDefaultCache) {
                firstCaches.makeCached(disk, carving);
            } else {
                carving.run();
            }
            return virtualDisks.refresh(disk);
        });
    }

    /** Serves a disk's data as it is. Writes no label and changes no byte. */
    VirtualDisk adopt(String name, UUID diskId, boolean exclusive) {
        return names.whileFree(name, null, () -> {
            claims.examine(disks.named("adoptDisk", List.of(diskId)));
            events.publishEvent(new DiskAdopting(disks.require(diskId)));
            var use = new DiskUse(DiskUse.Role.ADOPTED, UUID.randomUUID(), name);
            var disk =
                    VirtualDisk.adopting(use.id(), name, disks.require(diskId).sizeBytes(), diskId, exclusive);
            return make(disk, () -> {
                Disk claimed = claims.claim("adoptDisk", List.of(diskId), use).get(0);
                claimed.refusalToAdopt().ifPresent(refusal -> {
                    throw refusal.onField("adoptDisk");
                });
                reconciler.open(disk);
            });
        });
    }

    /** Serves an RBD image's data as it is. The engine finds out its size. */
    VirtualDisk useImage(String name, RbdImage image, boolean exclusive, Command.ImageClaim claim) {
        return names.whileFree(name, null, () -> {
            for (VirtualDisk other : virtualDisks.all()) {
                if (image.isSameImage(other.rbd())) {
                    throw Refusal.conflict(
                                    Outcome.DISK_IN_USE.code(),
                                    "That image is the virtual disk \"%s\" already.".formatted(other.name()))
                            .onField("rbd.image");
                }
            }
            var disk = VirtualDisk.onImage(UUID.randomUUID(), name, image, exclusive);
            return make(disk, () -> reconciler.takeLock(disk, claim));
        });
    }

    VirtualDisk takeLock(String name, Command.ImageClaim claim) {
        VirtualDisk named = virtualDisks.require(name);
        if (named.rbd() == null) {
            throw Refusal.invalid("name", "Virtual disk \"%s\" is not on a Ceph RBD image.".formatted(name));
        }
        return withLock(named, disk -> {
            reconciler.takeLock(disk, claim);
            return virtualDisks.refresh(disk);
        });
    }

    VirtualDisk confirmDisk(String name, String path) {
        VirtualDisk named = virtualDisks.require(name);
        if (named.adoptedDiskId() == null) {
            throw Refusal.invalid("name", "Virtual disk \"%s\" is not on an adopted disk.".formatted(name));
        }
        return withLock(named, disk -> {
            if (isServing(disk)) {
                throw Refusal.conflict(
                        "virtual-disk-online",
                        "Virtual disk \"%s\" is online, so its disk needs no confirming.".formatted(name));
            }
            reconciler.confirm(disk, path);
            log.warn("{} is served from {} on an admin's word", name, disks.nameOf(disk.adoptedDiskId()));
            return virtualDisks.refresh(disk);
        });
    }

    /** What a virtual disk's ETag covers. Its cache and its export have their own. */
    static List<?> settings(VirtualDisk disk) {
        return List.of(
                disk.id(),
                disk.sizeBytes(),
                disk.exclusive(),
                disk.thin(),
                String.valueOf(disk.poolId()),
                disk.limits());
    }

    /** No other change comes between the check and {@code change}. */
    <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        return withLock(virtualDisks.require(name), disk -> {
            conditions.require("Virtual disk \"%s\"".formatted(name), settings(disk));
            return change.get();
        });
    }

    /**
     * Succeeds while the disks are away, too, unless an adopted one may lack data and the admin has not given that up.
     * Space is freed when they return.
     */
    void delete(String name, boolean discardDirtyData) {
        VirtualDisk named = virtualDisks.require(name);
        locks.run(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            if (moves.isRunning(disk.id())) {
                throw moves.busy(disk);
            }
            rollbacks.requireNone(disk);
            snapshotLocks.requireNone(disk);
            if (discardDirtyData && isServing(disk)) {
                throw Refusal.conflict(
                                "virtual-disk-online",
                                "Virtual disk \"%s\" is online, so no dirty data need be lost.".formatted(name))
                        .hint("Delete it without discardDirtyData.")
                        .onField("discardDirtyData");
            }
            Leftover leftover;
            try {
                events.publishEvent(new VirtualDiskDeleting(disk.id(), name));
                if (disk.adoptedDiskId() != null && !discardDirtyData) {
                    leaveWhole(disk);
                }
                leftover = virtualDisks.makeLeftover(
                        disk, moves.targetOf(disk.id()).orElse(null));
            } catch (RuntimeException e) {
                events.publishEvent(new VirtualDiskKept(disk.id(), name));
                throw e;
            }
            if (discardDirtyData) {
                log.warn("{} is deleted with discardDirtyData: any writes that only its cache held are given up", name);
            }
            reconciler.retire(disk);
            if (discardDirtyData && disk.adoptedDiskId() != null) {
                // The engine refuses to delete an open one that is dirty.
                reconciler.close(disk);
            }
            events.publishEvent(new VirtualDiskDeleted(disk.id(), name));
            cleanup.clear(leftover);
        });
    }

    /** Hands {@code action} the record as it stands once the lock is held. */
    private <T> T withLock(VirtualDisk disk, Function<VirtualDisk, T> action) {
        return locks.call(disk.id(), () -> {
            VirtualDisk now = virtualDisks.refresh(disk);
            if (!now.name().equals(disk.name())) {
                throw Refusal.notFound("virtual disk", disk.name());
            }
            return action.apply(now);
        });
    }

    private boolean isServing(VirtualDisk disk) {
        return virtualDisks
                .status(disk.id(), placement.state())
                .filter(status -> status.state() != Health.OFFLINE)
                .isPresent();
    }

    /** An adopted disk outlives its virtual disk, so it must hold every write before the cache goes. */
    private void leaveWhole(VirtualDisk disk) {
        VirtualDiskStatus status =
                virtualDisks.status(disk.id(), placement.state()).orElse(null);
        // A crash may have cut off the job that made a cache before that was recorded.
        boolean unrecorded = status == null
                && disk.exclusive()
                && disk.cache() == null
                && !claims.of(disk.id(), DiskUse.Role.CACHE).isEmpty();
        if (!disk.writesBack() && !unrecorded) {
            return;
        }
        if (status == null) {
            throw withWayOut(
                    Outcome.CACHE_DIRTY.code(),
                    "The cache of \"%s\" may hold data that its disk lacks, so it must be online to be deleted. %s"
                            .formatted(disk.name(), reconciler.whyClosed(disk)));
        }
        try {
            reconciler.requireServing(disk);
        } catch (Refusal stranded) {
            throw withWayOut(stranded.code(), stranded.detail());
        }
        if (status.cache() != null && status.cache().dirtyBytes() > 0) {
            String code = Outcome.CACHE_DIRTY.code();
            String detail =
                    "The cache of \"%s\" holds data that its disk lacks. Write that back, or remove the cache, first."
                            .formatted(disk.name());
            throw status.state() == Health.OFFLINE ? withWayOut(code, detail) : Refusal.conflict(code, detail);
        }
        // This also drains what hosts that have just left still had in flight.
        reconciler.change(disk, new Command.RemoveCache(disk.id()));
    }

    private static Refusal withWayOut(String code, String detail) {
        return Refusal.conflict(code, detail + WAY_OUT).hint(WAY_OUT_HINT);
    }

    private VirtualDisk make(VirtualDisk disk, Runnable takeSpaceAndOpen) {
        return locks.call(disk.id(), () -> {
            Leftover untilOpen = virtualDisks.makeLeftover(disk, null);
            try {
                takeSpaceAndOpen.run();
            } catch (RuntimeException e) {
                cleanup.clear(untilOpen);
                throw e;
            }
            return virtualDisks.refresh(disk);
        });
    }

    static Refusal onlyPooledAreThin() {
        return Refusal.invalid("thin", "Only a virtual disk in a pool can be thin.");
    }

    static Refusal pooledAreNotExclusive() {
        return Refusal.invalid("exclusive", "Only an adopted disk or an RBD image is declared exclusive.");
    }

    static void requireWholeSectors(long sizeBytes) {
        if (sizeBytes <= 0 || sizeBytes % SECTOR_BYTES != 0) {
            throw Refusal.invalid("sizeBytes", "The size must be a positive multiple of 512 bytes.");
        }
    }
}
