package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskGrown;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskKept;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskReopening;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Pattern;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Grows, renames and limits virtual disks, and changes how they take space. A request is checked whole before its first
 * step.
 */
@Component
class VirtualDiskChanges {

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final VirtualDiskNames names;
    private final Moves moves;
    private final Pools pools;
    private final Disks disks;
    private final LoopPlacement placement;
    private final ApplicationEventPublisher events;
    private final RollbackTurns rollbacks;

    /** What is null stays as it is. {@code limits} replaces both limits. */
    record VirtualDiskChange(
            @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @Nullable Long sizeBytes,
            @Nullable Boolean thin,
            @Nullable Boolean exclusive,
            @Nullable @Valid Limits limits) {}

    VirtualDiskChanges(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            VirtualDiskNames names,
            Moves moves,
            Pools pools,
            Disks disks,
            LoopPlacement placement,
            ApplicationEventPublisher events,
            RollbackTurns rollbacks) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.names = names;
        this.moves = moves;
        this.pools = pools;
        this.disks = disks;
        this.placement = placement;
        this.events = events;
        this.rollbacks = rollbacks;
    }

    /** The caller holds its lock. */
    VirtualDisk apply(VirtualDisk disk, VirtualDiskChange change) {
        String name = Objects.requireNonNullElse(change.name(), disk.name());
        long sizeBytes = Objects.requireNonNullElse(change.sizeBytes(), disk.sizeBytes());
        boolean thin = Objects.requireNonNullElse(change.thin(), disk.thin());
        boolean exclusive = Objects.requireNonNullElse(change.exclusive(), disk.exclusive());
        if (disk.poolId() != null && exclusive) {
            throw VirtualDiskService.pooledAreNotExclusive();
        }
        if (disk.poolId() == null && thin) {
            throw VirtualDiskService.onlyPooledAreThin();
        }
        if (disk.poolId() == null && change.sizeBytes() != null && change.exclusive() != null) {
            throw Refusal.invalid("exclusive", "Change \"sizeBytes\" and \"exclusive\" one at a time.");
        }
        rollbacks.requireNone(disk);
        if (sizeBytes != disk.sizeBytes() || thin != disk.thin() || exclusive != disk.exclusive()) {
            moves.requireNone(disk);
        }
        if (sizeBytes != disk.sizeBytes()) {
            checkGrowth(disk, sizeBytes);
        }
        if (disk.thin() && !thin) {
            checkRoom(disk, sizeBytes);
        }
        if (!name.equals(disk.name())) {
            names.prepare(disk, name);
        }

        if (change.limits() != null) {
            setLimits(disk, change.limits());
        }
        // It grows while it is thin, if it is so before or after.
        if (thin && !disk.thin()) {
            setThin(disk, true);
        }
        if (sizeBytes != disk.sizeBytes()) {
            reconciler.change(disk, new Command.GrowVirtualDisk(disk.id(), sizeBytes));
            events.publishEvent(new VirtualDiskGrown(disk.id(), disk.name(), sizeBytes));
        }
        if (!thin && disk.thin()) {
            setThin(disk, false);
        }
        if (exclusive != disk.exclusive()) {
            setExclusive(disk, exclusive);
        }
        return name.equals(disk.name()) ? virtualDisks.refresh(disk) : names.rename(disk, name);
    }

    /** The caller holds its lock. */
    void setLimits(VirtualDisk disk, Limits limits) {
        if (!limits.equals(disk.limits())) {
            reconciler.change(disk, new Command.SetLimits(disk.id(), limits.forEngine()));
            virtualDisks.save(virtualDisks.refresh(disk).withLimits(limits));
        }
    }

    private void checkGrowth(VirtualDisk disk, long sizeBytes) {
        long roomBytes = disks.find(disk.adoptedDiskId()).map(Disk::sizeBytes).orElse(Long.MAX_VALUE);
        if (sizeBytes > roomBytes) {
            throw Refusal.invalid(
                    "sizeBytes", "An adopted virtual disk can have at most its disk's " + roomBytes + " bytes.");
        }
        if (sizeBytes < disk.sizeBytes()) {
            throw Refusal.invalid(
                    "sizeBytes", "A virtual disk can only grow, and this one has " + disk.sizeBytes() + " bytes.");
        }
        VirtualDiskService.requireWholeSectors(sizeBytes);
    }

    private void checkRoom(VirtualDisk disk, long sizeBytes) {
        reconciler.requireOpen(disk);
        PoolStatus pool = pools.requireStatus(pools.find(disk.poolId()).orElseThrow(), placement.state());
        long lackingBytes = sizeBytes
                - pool.listing(disk.id())
                        .map(listed ->
                                listed.usedBytes() - Listings.historyOf(listed).snapshotBytes())
                        .orElse(0L);
        if (lackingBytes > pool.freeBytes()) {
            throw Refusal.conflict(
                            Outcome.NOT_ENOUGH_SPACE.code(),
                            "To keep all its space, virtual disk \"%s\" needs %d bytes more, and pool \"%s\" has %d bytes free."
                                    .formatted(disk.name(), lackingBytes, pool.name(), pool.freeBytes()))
                    .onField("thin");
        }
    }

    private void setThin(VirtualDisk disk, boolean thin) {
        reconciler.change(disk, new Command.SetThin(disk.id(), thin));
        virtualDisks.save(virtualDisks.refresh(disk).withPool(disk.poolId(), thin));
    }

    /** Only an open virtual disk: its reopening is what empties a cache that may no longer be trusted. */
    private void setExclusive(VirtualDisk disk, boolean exclusive) {
        if (disk.writesBack()) {
            throw Refusal.conflict(
                            "exclusive-required",
                            "Write-back needs the disk to be exclusive. Set its cache to write-through first.")
                    .onField("exclusive");
        }
        reconciler.requireServing(disk);
        try {
            events.publishEvent(new VirtualDiskReopening(disk.id(), disk.name()));
            reconciler.retire(disk);
        } finally {
            events.publishEvent(new VirtualDiskKept(disk.id(), disk.name()));
        }
        reconciler.close(disk);
        virtualDisks.save(virtualDisks.refresh(disk).withExclusive(exclusive));
        reconciler.open(virtualDisks.refresh(disk));
    }
}
