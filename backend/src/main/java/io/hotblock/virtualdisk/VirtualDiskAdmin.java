package io.hotblock.virtualdisk;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Command;
import io.hotblock.engine.Health;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.etag.Conditions;
import io.hotblock.pool.Pool;
import io.hotblock.pool.Pools;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.VirtualDisks.Leftover;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Makes, grows and deletes virtual disks. */
@Component
public class VirtualDiskAdmin {
    private static final Logger log = LoggerFactory.getLogger(VirtualDiskAdmin.class);
    private static final int SECTOR_BYTES = 512;
    private static final String WAY_OUT =
            " If it can never come online again, agree to lose the dirty data, and delete it.";
    private static final String WAY_OUT_HINT = "Send discardDirtyData=true to lose the dirty data.";

    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Leftovers leftovers;
    private final Pools pools;
    private final Disks disks;
    private final DiskClaims claims;
    private final Placement placement;
    private final Turns turns;
    private final ApplicationEventPublisher events;

    private record VirtualDiskName(String name) {}

    VirtualDiskAdmin(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            Leftovers leftovers,
            Pools pools,
            Disks disks,
            DiskClaims claims,
            Placement placement,
            Turns turns,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.leftovers = leftovers;
        this.pools = pools;
        this.disks = disks;
        this.claims = claims;
        this.placement = placement;
        this.turns = turns;
        this.events = events;
    }

    public VirtualDisk carve(String name, String poolName, long sizeBytes) {
        requireWholeSectors(sizeBytes);
        Pool pool = pools.find(poolName)
                .orElseThrow(() -> Refusal.notFound("pool", poolName).onField("pool"));
        var disk = new VirtualDisk(UUID.randomUUID(), name, sizeBytes, pool.id(), null, false, null);
        var command = new Command.CreateVirtualDisk(disk.id(), pool.id(), name, sizeBytes);
        return underFreeName(
                name,
                () -> turns.call(pool.id(), () -> {
                    if (!pools.isOpen(pool.id())) {
                        throw pools.offline(pools.require(poolName));
                    }
                    return make(disk, () -> {
                        placement.loopOf(pool.id()).control(command, Void.class);
                        keeper.open(disk);
                    });
                }));
    }

    /** Serves a disk's data as it is. Writes no label and changes no byte. */
    public VirtualDisk adopt(String name, UUID diskId, boolean exclusive) {
        return underFreeName(name, () -> {
            claims.examine(disks.named("adoptDisk", List.of(diskId)));
            events.publishEvent(new DiskAdopting(disks.require(diskId)));
            var use = new DiskUse(DiskUse.Role.ADOPTED, UUID.randomUUID(), name);
            var disk =
                    new VirtualDisk(use.id(), name, disks.require(diskId).sizeBytes(), null, diskId, exclusive, null);
            return make(disk, () -> {
                Disk claimed = claims.claim("adoptDisk", List.of(diskId), use).get(0);
                claimed.refusalToAdopt().ifPresent(refusal -> {
                    throw refusal.onField("adoptDisk");
                });
                keeper.open(disk);
            });
        });
    }

    /** Serves an RBD image's data as it is. The engine finds out its size. */
    VirtualDisk useImage(String name, RbdImage image, boolean exclusive, Command.Claim claim) {
        return underFreeName(name, () -> {
            for (VirtualDisk other : virtualDisks.all()) {
                if (image.isSameImage(other.rbd())) {
                    throw Refusal.conflict(
                                    Outcome.DISK_IN_USE.code(),
                                    "That image is the virtual disk \"%s\" already.".formatted(other.name()))
                            .onField("rbd.image");
                }
            }
            var disk = new VirtualDisk(UUID.randomUUID(), name, 0, null, null, image, exclusive, null);
            return make(disk, () -> keeper.takeLock(disk, claim));
        });
    }

    VirtualDisk takeLock(String name, Command.Claim claim) {
        VirtualDisk named = virtualDisks.require(name);
        if (named.rbd() == null) {
            throw Refusal.invalid("name", "Virtual disk \"%s\" is not on a Ceph RBD image.".formatted(name));
        }
        return turns.call(named.id(), () -> {
            keeper.takeLock(virtualDisks.refresh(named), claim);
            return virtualDisks.refresh(named);
        });
    }

    VirtualDisk confirmDisk(String name, String path) {
        VirtualDisk named = virtualDisks.require(name);
        if (named.adoptedDiskId() == null) {
            throw Refusal.invalid("name", "Virtual disk \"%s\" is not on an adopted disk.".formatted(name));
        }
        return turns.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            if (isServing(disk)) {
                throw Refusal.conflict(
                        "virtual-disk-online",
                        "Virtual disk \"%s\" is online, so its disk needs no confirming.".formatted(name));
            }
            keeper.confirm(disk, path);
            log.warn("{} is served from {} on an admin's word", name, disks.nameOf(disk.adoptedDiskId()));
            return virtualDisks.refresh(disk);
        });
    }

    /** What a virtual disk's ETag covers. Its cache and its export have their own. */
    static List<?> settings(VirtualDisk disk) {
        return List.of(disk.id(), disk.sizeBytes(), disk.exclusive());
    }

    /** No other change comes between the check and {@code change}. */
    <T> T ifUnchanged(String name, Conditions conditions, Supplier<T> change) {
        VirtualDisk named = virtualDisks.require(name);
        return turns.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            conditions.require("Virtual disk \"%s\"".formatted(name), settings(disk));
            return change.get();
        });
    }

    VirtualDisk grow(String name, long sizeBytes) {
        VirtualDisk named = virtualDisks.require(name);
        return turns.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            if (sizeBytes == disk.sizeBytes()) {
                return disk;
            }
            long roomBytes =
                    disks.find(disk.adoptedDiskId()).map(Disk::sizeBytes).orElse(Long.MAX_VALUE);
            if (sizeBytes > roomBytes) {
                throw Refusal.invalid(
                        "sizeBytes", "An adopted virtual disk can have at most its disk's " + roomBytes + " bytes.");
            }
            if (sizeBytes < disk.sizeBytes()) {
                throw Refusal.invalid(
                        "sizeBytes", "A virtual disk can only grow, and this one has " + disk.sizeBytes() + " bytes.");
            }
            requireWholeSectors(sizeBytes);
            keeper.change(disk, new Command.GrowVirtualDisk(disk.id(), sizeBytes));
            events.publishEvent(new VirtualDiskGrown(disk.id(), name, sizeBytes));
            return virtualDisks.refresh(disk);
        });
    }

    /** Only an open virtual disk: its reopening is what empties a cache that may no longer be trusted. */
    VirtualDisk setExclusive(String name, boolean exclusive) {
        VirtualDisk named = virtualDisks.require(name);
        return turns.call(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
            if (exclusive == disk.exclusive()) {
                return disk;
            }
            if (disk.writesBack()) {
                throw Refusal.conflict(
                                "exclusive-required",
                                "Write-back needs the disk to be exclusive. Set its cache to write-through first.")
                        .onField("exclusive");
            }
            keeper.requireServing(disk);
            try {
                events.publishEvent(new VirtualDiskReopening(disk.id(), name));
                keeper.retire(disk);
            } finally {
                events.publishEvent(new VirtualDiskKept(disk.id(), name));
            }
            keeper.close(disk);
            virtualDisks.save(disk.withExclusive(exclusive));
            keeper.open(virtualDisks.refresh(disk));
            return virtualDisks.refresh(disk);
        });
    }

    /**
     * Succeeds while the disks are away, too, unless an adopted one may lack data and the admin has not given that up.
     * Space is freed when they return.
     */
    void delete(String name, boolean discardDirtyData) {
        VirtualDisk named = virtualDisks.require(name);
        turns.run(named.id(), () -> {
            VirtualDisk disk = virtualDisks.refresh(named);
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
                leftover = virtualDisks.makeLeftover(disk);
            } catch (RuntimeException e) {
                events.publishEvent(new VirtualDiskKept(disk.id(), name));
                throw e;
            }
            if (discardDirtyData) {
                log.warn("{} is deleted with discardDirtyData: any writes that only its cache held are given up", name);
            }
            keeper.retire(disk);
            if (discardDirtyData && disk.adoptedDiskId() != null) {
                // The engine refuses to delete an open one that is dirty.
                keeper.close(disk);
            }
            events.publishEvent(new VirtualDiskDeleted(disk.id(), name));
            leftovers.clear(leftover);
        });
    }

    private boolean isServing(VirtualDisk disk) {
        return virtualDisks
                .status(disk.id(), placement.snapshot())
                .filter(status -> status.state() != Health.OFFLINE)
                .isPresent();
    }

    /** An adopted disk outlives its virtual disk, so it must hold every write before the cache goes. */
    private void leaveWhole(VirtualDisk disk) {
        VirtualDiskStatus status =
                virtualDisks.status(disk.id(), placement.snapshot()).orElse(null);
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
                            .formatted(disk.name(), keeper.whyClosed(disk)));
        }
        try {
            keeper.requireServing(disk);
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
        keeper.change(disk, new Command.RemoveCache(disk.id()));
    }

    private static Refusal withWayOut(String code, String detail) {
        return Refusal.conflict(code, detail + WAY_OUT).hint(WAY_OUT_HINT);
    }

    private VirtualDisk underFreeName(String name, Supplier<VirtualDisk> creation) {
        return turns.call(new VirtualDiskName(name), () -> {
            if (virtualDisks.find(name).isPresent()) {
                throw Refusal.conflict("already-exists", "There is already a virtual disk \"" + name + "\".")
                        .onField("name");
            }
            return creation.get();
        });
    }

    private VirtualDisk make(VirtualDisk disk, Runnable takeSpaceAndOpen) {
        return turns.call(disk.id(), () -> {
            Leftover untilOpen = virtualDisks.makeLeftover(disk);
            try {
                takeSpaceAndOpen.run();
            } catch (RuntimeException e) {
                leftovers.clear(untilOpen);
                throw e;
            }
            events.publishEvent(new VirtualDiskCreated(disk.id(), disk.name()));
            return virtualDisks.refresh(disk);
        });
    }

    private static void requireWholeSectors(long sizeBytes) {
        if (sizeBytes <= 0 || sizeBytes % SECTOR_BYTES != 0) {
            throw Refusal.invalid("sizeBytes", "The size must be a positive multiple of 512 bytes.");
        }
    }
}
