package io.hotblock.storage.disk;

import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.web.etag.Conditions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** The disks that nothing here uses, and giving them to the owners that their labels name. Writes to none. */
@Component
public class UnusedDisks {
    /** Not absolute, so nothing is ever at it. */
    private static final String NO_PATH = "(not found since its import)";

    private final DiskStore store;
    private final Devices devices;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final ConfigTables tables;

    public record Spare(String path, long sizeBytes, boolean registered) {}

    /** A member of a pool or a cache that was not found. */
    public record Absent(UUID id, long sizeBytes, DiskUse use) {}

    UnusedDisks(
            DiskStore store, Devices devices, Disks disks, DiskClaims claims, DiskFinder finder, ConfigTables tables) {
        this.store = store;
        this.devices = devices;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.tables = tables;
    }

    /** Those that are registered and unused, and those that are neither registered nor mounted, but no data of hosts. */
    public List<Spare> all() {
        List<Spare> spares = new ArrayList<>();
        store.all().stream()
                .filter(disk -> disk.use() == null && store.presence(disk.id()).isOnline())
                .filter(disk -> !disk.isHosted() && !isData(disk.path(), disk))
                .forEach(disk -> spares.add(new Spare(disk.path(), disk.sizeBytes(), true)));
        disks.candidates().stream()
                .filter(candidate -> !candidate.held() && !isData(candidate.path(), null))
                .forEach(candidate -> spares.add(new Spare(candidate.path(), candidate.sizeBytes(), false)));
        return spares;
    }

    private boolean isData(String path, Disk registered) {
        return devices.at(path)
                .filter(device -> finder.isData(device, registered))
                .isPresent();
    }

    /** The SSDs of shared caches, which may hold the caches of virtual disks that are not known here. */
    public List<String> sharedPaths() {
        return store.all().stream()
                .filter(disk -> disk.use() != null && disk.use().role() == DiskUse.Role.SHARED_CACHE)
                .filter(disk -> store.presence(disk.id()).isOnline())
                .map(Disk::path)
                .toList();
    }

    /** The size of what a request's path leads to. */
    public long sizeBytesAt(String path) {
        return devices.require(path).sizeBytes();
    }

    /** The disk at this path as it is now, which is registered if need be. */
    public Disk at(String path) {
        return store.occupant(devices.require(path))
                .flatMap(known -> finder.locate(known.id()))
                .orElseGet(() -> disks.register(path, null, false));
    }

    /** As {@link #at}, for a disk that is known to have been adopted: a label on it is a host's. */
    public Disk formerlyAdoptedAt(String path) {
        Disk known = store.occupant(devices.require(path))
                .flatMap(occupant -> finder.locate(occupant.id()))
                .orElse(null);
        if (known != null && (known.use() != null || !known.content().isLabel())) {
            return known;
        }
        if (known != null) {
            disks.unregister(known.id(), Conditions.NONE);
        }
        return disks.register(path, null, false, true);
    }

    /** Registers the disk under its label's id, provided that it still has the label that was read. */
    public void register(String path, UUID id, DiskUse use) {
        Disk disk = at(path);
        if (!id.equals(disk.content().diskId()) || !disk.isLabelledFor(use.id())) {
            throw disk.refusal("disk-missing", "has changed since its label was read. Try again.");
        }
        if (!id.equals(disk.id())) {
            // It was registered before it got that label elsewhere.
            disks.unregister(disk.id(), Conditions.NONE);
            disks.register(path, disk.media(), false);
        }
        if (use.needsSsd()) {
            disks.setMedia(id, Media.SSD, Conditions.NONE);
        }
    }

    /**
     * Stores the claims in one transaction with the records of their owners. A claim without an owner would be undone,
     * and its label with it, so the owners come first in memory too.
     *
     * @param absent these are recorded as missing, so that they are taken back when they appear
     */
    public void claim(Map<UUID, DiskUse> uses, List<Absent> absent, Runnable recordOwners) {
        store.atomically(() -> {
            List<Disk> claimed = new ArrayList<>();
            uses.forEach((id, use) -> {
                Disk disk = disks.require(id);
                Refusal obstacle = claims.obstacle(disk, use, uses.keySet()).orElse(null);
                if (obstacle != null) {
                    throw obstacle;
                }
                claimed.add(disk.withUse(use));
            });
            for (Absent member : absent) {
                Disk disk = store.find(member.id()).orElseGet(() -> standIn(member));
                // Otherwise it has been put to another use since.
                if (disk.use() == null && disk.isLabelledFor(member.use().id())) {
                    claimed.add((member.use().needsSsd() ? disk.withMedia(Media.SSD) : disk).withUse(member.use()));
                }
            }
            tables.write(jdbc -> {
                recordOwners.run();
                store.save(claimed);
            });
            return null;
        });
    }

    private static Disk standIn(Absent member) {
        var hardware = new Disk.Hardware(DiskKind.DEVICE, null, null, null);
        Content label = member.use().labelOf(member.id());
        Media media = member.use().needsSsd() ? Media.SSD : Media.HDD;
        return new Disk(member.id(), NO_PATH, media, member.sizeBytes(), 512, hardware, false, label, null);
    }
}
