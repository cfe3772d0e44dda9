package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.DiskEvents.DiskUnregistered;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/** The registered disks. Registering reads a disk and writes nothing to it. */
@Component
public class Disks {
    private final DiskStore store;
    private final Devices devices;
    private final ObjectProvider<DiskOwners> owners;
    private final DiskFinder finder;
    private final Bays bays;
    private final SsdClearing clearing;
    private final ETags tags;
    private final ApplicationEventPublisher events;

    Disks(
            DiskStore store,
            Devices devices,
            ObjectProvider<DiskOwners> owners,
            DiskFinder finder,
            Bays bays,
            SsdClearing clearing,
            ETags tags,
            ApplicationEventPublisher events) {
        this.store = store;
        this.devices = devices;
        this.owners = owners;
        this.finder = finder;
        this.bays = bays;
        this.clearing = clearing;
        this.tags = tags;
        this.events = events;
    }

    /** In the order of their paths. */
    public List<Disk> all() {
        return store.all();
    }

    public Optional<Disk> find(UUID id) {
        return store.find(id);
    }

    public Disk require(UUID id) {
        return find(id).orElseThrow(() -> Refusal.notFound("disk", id));
    }

    /** For messages: its path, or its id if it is not registered. */
    public String nameOf(UUID id) {
        return find(id).map(Disk::path).orElseGet(id::toString);
    }

    /** The disks that a field of a request names. */
    public List<Disk> named(String field, List<UUID> ids) {
        if (new HashSet<>(ids).size() < ids.size()) {
            throw Refusal.invalid(field, "A disk is listed twice.");
        }
        return ids.stream()
                .map(id ->
                        find(id).orElseThrow(() -> Refusal.notFound("disk", id).onField(field)))
                .toList();
    }

    public DiskView view(Disk disk, EngineState engineState) {
        String bay = bays.of(disk.id()).map(Bay::label).orElse(null);
        UUID owner = disk.content().owner();
        var content = DiskView.DiskContent.of(
                disk, owner != null && owners.getObject().exists(owner));
        return DiskView.of(
                disk,
                store.presence(disk.id()),
                engineState.disks().get(disk.id()),
                bay,
                content,
                clearing.of(disk).orElse(null),
                tags.of(settings(disk)));
    }

    /**
     * Registers the disk at {@code path}. A missing disk whose label is found there is back, at that path.
     *
     * @param media null to have it detected
     * @param simulated whether the engine slows it to a real disk's pace
     */
    public Disk register(String path, Media media, boolean simulated) {
        return register(path, media, simulated, false);
    }

    /** With {@code ignoreLabel}, a label on it is taken for what a host wrote. */
    Disk register(String path, Media media, boolean simulated, boolean ignoreLabel) {
        Device device = devices.require(path);
        // What was last seen at this device, or with its label, may have left since.
        store.occupant(device).ifPresent(known -> finder.noticeChange(known.id()));
        requireUnregistered(device, null);
        Probe read = finder.read(device, null);
        find(read.content().diskId()).ifPresent(known -> finder.noticeChange(known.id()));
        Probe probe = ignoreLabel && read.content().isLabel() ? withoutLabel(read) : read;
        UUID label = probe.content().diskId();

        Disk disk = store.atomically(() -> {
            requireUnregistered(device, label);
            Disk known = find(label).orElse(null);
            if (known == null && probe.busy()) {
                throw Refusal.conflict("disk-in-use", "The disk " + device.path() + " " + DiskFinder.held(device))
                        .onField("path");
            }
            Disk found = known != null
                    ? known.foundAt(device, probe)
                    : new Disk(
                            Objects.requireNonNullElseGet(label, UUID::randomUUID),
                            device.path(),
                            Objects.requireNonNullElse(media, device.media()),
                            probe.sizeBytes(),
                            probe.sectorBytes(),
                            device.hardware(),
                            simulated,
                            probe.content(),
                            null);
            store.save(found, Presence.online(device, probe.busy()));
            return found;
        });
        bays.note(disk.id(), device.bay());
        return disk;
    }

    private Probe withoutLabel(Probe probe) {
        find(probe.content().diskId())
                .filter(known ->
                        known.use() != null && !store.presence(known.id()).isOnline())
                .ifPresent(known -> {
                    String reason = known.use().describe() + ", and is missing. This may be it, as it has its label.";
                    throw known.refusal("disk-in-use", reason).onField("path");
                });
        return DiskFinder.asHostsData(probe);
    }

    /** What a disk's ETag covers. */
    private static List<?> settings(Disk disk) {
        return List.of(disk.id(), disk.media());
    }

    Disk requireUnchanged(UUID id, Conditions conditions) {
        Disk disk = require(id);
        conditions.require("The disk " + disk.path(), settings(disk));
        return disk;
    }

    Disk setMedia(UUID id, Media media, Conditions conditions) {
        return store.atomically(() -> {
            Disk disk = requireUnchanged(id, conditions);
            if (media != Media.SSD && disk.use() != null && disk.use().needsSsd()) {
                throw disk.refusal("disk-in-use", disk.use().describe() + ". Take it out of that cache first.");
            }
            Disk changed = disk.withMedia(media);
            store.save(List.of(changed));
            return changed;
        });
    }

    void unregister(UUID id, Conditions conditions) {
        Disk gone = store.atomically(() -> {
            Disk disk = requireUnchanged(id, conditions);
            if (disk.use() != null) {
                throw disk.refusal("disk-in-use", disk.use().describe() + ". Only an unused disk can be removed.");
            }
            if (clearing.of(disk).filter(work -> work.error() == null).isPresent()) {
                throw disk.refusal("busy", "is being cleared of its cache's data. Remove it when that has ended.");
            }
            store.delete(id);
            return disk;
        });
        bays.note(id, null);
        events.publishEvent(new DiskUnregistered(id, gone.path()));
    }

    List<DiskCandidate> candidates() {
        List<String> failed = all().stream()
                .filter(disk -> store.presence(disk.id()).state() == DiskState.FAILED)
                .map(Disk::path)
                .toList();
        return devices.all().stream()
                .filter(device -> store.occupant(device).isEmpty() && !failed.contains(device.path()))
                .map(DiskCandidate::of)
                .toList();
    }

    private void requireUnregistered(Device device, UUID label) {
        Optional<Disk> same = store.occupant(device);
        if (same.isPresent()) {
            throw same.get().refusal("already-exists", "is already registered.").onField("path");
        }
        Optional<Disk> twin = find(label).filter(disk -> store.presence(label).isOnline());
        if (twin.isPresent()) {
            String reason = "is already registered, and " + device.path() + " has the same label.";
            throw twin.get()
                    .refusal("already-exists", reason)
                    .onField("ignoreLabel")
                    .hint("If a host wrote that label, send \"ignoreLabel\": true.");
        }
    }
}
