package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.SnapshotRecords;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Takes in virtual disks that exist in labels or state files already. None is ever a leftover on its way in. */
@Component
public class ImportedVirtualDisks {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final StateFiles stateFiles;
    private final LoopPlacement placement;
    private final Tenancies tenancies;
    private final SnapshotLocks snapshotLocks;

    ImportedVirtualDisks(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            StateFiles stateFiles,
            LoopPlacement placement,
            Tenancies tenancies,
            SnapshotLocks snapshotLocks) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.stateFiles = stateFiles;
        this.placement = placement;
        this.tenancies = tenancies;
        this.snapshotLocks = snapshotLocks;
    }

    /** Whether it exists here, or is being made or cleared away. */
    public boolean isKnown(UUID id) {
        return virtualDisks.isLeftover(id) || virtualDisks.find(id).isPresent();
    }

    /** The state files that no virtual disk owns, by the id of the one that did. */
    public Map<UUID, Path> strayStateFiles() {
        Map<UUID, Path> files = stateFiles.all();
        files.keySet().removeIf(this::isKnown);
        return files;
    }

    /** Has it take its cache from its SSDs' labels, without clean entries, until it has once been online. */
    public void lacksStateFile(UUID id) {
        stateFiles.beginImport(id);
    }

    public VirtualDisk describePooled(VirtualDiskRecord label, UUID pool, String exportName) {
        return VirtualDisk.inPool(label.id(), label.name(), label.sizeBytes(), pool, label.thin())
                .withNames(label.name(), exportName)
                .withLimits(Limits.of(label.limits()))
                .with(label.sizeBytes(), cache(label));
    }

    public VirtualDisk describeAdopted(VirtualDiskRecord label, UUID adoptedDisk, boolean exclusive) {
        return VirtualDisk.adopting(label.id(), label.name(), label.sizeBytes(), adoptedDisk, exclusive)
                .with(label.sizeBytes(), cache(label));
    }

    public void record(VirtualDisk disk) {
        virtualDisks.save(disk);
    }

    /** After {@link #record}, so that its locks hold even if its pool never opens. */
    public void recordLocks(VirtualDiskRecord label) {
        SnapshotRecords.lockedUntil(label).ifPresent(end -> snapshotLocks.extend(label.id(), end.toEpochMilli()));
    }

    /** If it cannot be opened now, it stays recorded and is tried again like any other. */
    public void open(VirtualDisk disk) {
        reconciler.reopenNow(disk);
        reconciler.requireOpen(disk);
    }

    /** As {@link #open}, on the admin's word that it has the right disk. The caller holds its lock. */
    public void openConfirmed(VirtualDisk disk) {
        reconciler.confirm(disk, null);
    }

    private RecordedCache cache(VirtualDiskRecord label) {
        CacheRecord cache = label.cache();
        if (cache == null) {
            return null;
        }
        if (cache.settings().share() != null) {
            return tenancies
                    .record(cache.settings(), cache.disks(), label.sizeBytes())
                    .orElse(null);
        }
        List<Long> sizesBytes = cache.groups().stream()
                .flatMap(group -> Collections.nCopies(cache.settings().mirror() ? 2 : 1, group.ssdBytes()).stream())
                .toList();
        try {
            var command = new Command.PlanCache(cache.settings(), sizesBytes, label.sizeBytes(), null);
            CachePlan plan = placement.anyLoop().control(command, CachePlan.class);
            return RecordedCache.planned(cache.settings(), cache.disks(), plan);
        } catch (Refusal cannotBeMadeAnew) {
            // That must not keep anyone from their data. The record follows the label at the opening.
            return null;
        }
    }
}
