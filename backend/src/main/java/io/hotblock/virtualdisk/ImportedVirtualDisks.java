package io.hotblock.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Label;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.problem.Refusal;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** Takes in virtual disks that exist in labels or state files already. None is ever a leftover on its way in. */
@Component
public class ImportedVirtualDisks {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final StateFiles stateFiles;
    private final Placement placement;
    private final ApplicationEventPublisher events;
    private final CacheSsds ssds;

    ImportedVirtualDisks(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            StateFiles stateFiles,
            Placement placement,
            ApplicationEventPublisher events,
            CacheSsds ssds) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.stateFiles = stateFiles;
        this.placement = placement;
        this.events = events;
        this.ssds = ssds;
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

    /** The record for a label's virtual disk. One of {@code pool} and {@code adoptedDisk} is null. */
    public VirtualDisk describe(Label.VirtualDisk label, UUID pool, UUID adoptedDisk, boolean exclusive) {
        return new VirtualDisk(label.id(), label.name(), label.sizeBytes(), pool, adoptedDisk, exclusive, cache(label));
    }

    public void record(VirtualDisk disk) {
        virtualDisks.save(disk);
    }

    public void announce(VirtualDisk disk) {
        events.publishEvent(new VirtualDiskCreated(disk.id(), disk.name()));
    }

    /** If it cannot be opened now, it stays recorded and is tried again like any other. */
    public void open(VirtualDisk disk) {
        keeper.mendNow(disk);
        keeper.requireOpen(disk);
    }

    /** As {@link #open}, on the admin's word that it has the right disk. The caller has its turn. */
    public void openConfirmed(VirtualDisk disk) {
        keeper.confirm(disk, null);
    }

    private RecordedCache cache(Label.VirtualDisk label) {
        Label.Cache cache = label.cache();
        if (cache == null) {
            return null;
        }
        if (cache.settings().share() != null) {
            return ssds.tenant(cache.settings(), cache.disks(), label.sizeBytes())
                    .orElse(null);
        }
        List<Long> sizesBytes = cache.groups().stream()
                .flatMap(group -> Collections.nCopies(cache.settings().mirror() ? 2 : 1, group.ssdBytes()).stream())
                .toList();
        try {
            var command = new Command.PlanCache(cache.settings(), sizesBytes, label.sizeBytes());
            CachePlan plan = placement.anyLoop().control(command, CachePlan.class);
            return RecordedCache.planned(cache.settings(), cache.disks(), plan);
        } catch (Refusal cannotBeMadeAnew) {
            // That must not keep anyone from their data. The record follows the label at the opening.
            return null;
        }
    }
}
