package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRenamed;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRenaming;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Gives out the names of virtual disks. Each holds two: its present one, and the one that hosts know it by. */
@Component
public class VirtualDiskNames {

    private static final Logger log = LoggerFactory.getLogger(VirtualDiskNames.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Moves moves;
    private final DiskClaims claims;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final ApplicationEventPublisher events;

    private record Name(String name) {}

    VirtualDiskNames(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Moves moves,
            DiskClaims claims,
            Jobs jobs,
            ObjectLocks locks,
            ApplicationEventPublisher events) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.moves = moves;
        this.claims = claims;
        this.jobs = jobs;
        this.locks = locks;
        this.events = events;
    }

    /** Runs {@code taking} while no other virtual disk than {@code asking} has the name, or can get it. */
    <T> T whileFree(String name, UUID asking, Supplier<T> taking) {
        return locks.call(new Name(name), () -> {
            VirtualDisk holder = virtualDisks
                    .holderOf(name)
                    .filter(other -> !other.id().equals(asking))
                    .orElse(null);
            if (holder == null) {
                return taking.get();
            }
            String detail = holder.name().equals(name)
                    ? "There is already a virtual disk \"%s\".".formatted(name)
                    : "Hosts know virtual disk \"%s\" as \"%s\", so no other can have that name."
                            .formatted(holder.name(), name);
            throw Refusal.conflict("already-exists", detail).onField("name");
        });
    }

    /** Refuses what {@link #rename} would. It changes nothing that shows. The caller holds its lock. */
    void prepare(VirtualDisk disk, String name) {
        whileFree(name, disk.id(), () -> null);
        moves.requireNone(disk);
        reconciler.requireServing(disk);
        // Jobs take turns by their subject's name.
        if (jobs.hasJobs(disk.name())) {
            throw Refusal.conflict(
                    "busy",
                    "A job is working on virtual disk \"%s\". Wait for it, or cancel it.".formatted(disk.name()));
        }
        events.publishEvent(new VirtualDiskRenaming(disk.id(), disk.name()));
    }

    /** After {@link #prepare}. The label comes first, and the record follows it at the next opening if need be. */
    VirtualDisk rename(VirtualDisk disk, String name) {
        return whileFree(name, disk.id(), () -> {
            reconciler.change(disk, new Command.RenameVirtualDisk(disk.id(), name));
            return record(virtualDisks.refresh(disk), name);
        });
    }

    /** Takes the name that its label has, unless another holds that. The caller holds its lock. */
    void follow(VirtualDisk disk, String labelled) {
        if (!labelled.equals(disk.name()) && canTake(labelled, disk.id())) {
            whileFree(labelled, disk.id(), () -> record(disk, labelled));
        }
    }

    /** The same for the name that hosts know. */
    void followExportName(VirtualDisk disk, String stored) {
        if (!stored.equals(disk.exportName()) && canTake(stored, disk.id())) {
            recordExportName(disk, stored);
        }
    }

    /** For one that only its pool's labels know. While one of its names is taken, its id stands in for that. */
    VirtualDisk named(VirtualDisk found, Optional<String> exportName) {
        UnaryOperator<String> orId =
                name -> canTake(name, found.id()) ? name : found.id().toString();
        return found.withNames(orId.apply(found.name()), orId.apply(exportName.orElse(found.name())));
    }

    /** For one outside any pool, of which only a backup knows that it had another name at first. */
    public void restoreExportName(UUID id, String exportName) {
        locks.run(
                id,
                () -> virtualDisks
                        .find(id)
                        .filter(disk ->
                                disk.poolId() == null && !disk.exportName().equals(exportName))
                        .ifPresent(disk -> recordExportName(disk, exportName)));
    }

    private void recordExportName(VirtualDisk disk, String exportName) {
        whileFree(exportName, disk.id(), () -> {
            virtualDisks.save(disk.withNames(disk.name(), exportName));
            return null;
        });
    }

    private boolean canTake(String name, UUID asking) {
        return name.matches(NameRules.PATTERN)
                && virtualDisks
                        .holderOf(name)
                        .filter(other -> !other.id().equals(asking))
                        .isEmpty();
    }

    private VirtualDisk record(VirtualDisk disk, String name) {
        VirtualDisk renamed = disk.withNames(name, disk.exportName());
        virtualDisks.save(renamed);
        log.info("Virtual disk \"{}\" is now virtual disk \"{}\".", disk.name(), name);
        events.publishEvent(new VirtualDiskRenamed(disk.id(), name));
        claims.rename(disk.id(), name);
        return renamed;
    }
}
