package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.Format.Adoption;
import io.hotblock.engine.Reply.Hardware;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Finds disks, wherever they are today. A labelled disk is known by its label, an adopted one by its fingerprint, and
 * any other by its hardware id or its path. What hosts can write to is never taken for a label.
 *
 * <p>A disk is read only when asked for, or when its metadata shows that something came or went.
 */
@Component
public class DiskFinder {
    /** How long an opening waits for late SSDs: one that it goes without is ejected, and can only rejoin empty. */
    public static final Duration SSD_PATIENCE = Duration.ofSeconds(3);

    private static final Logger log = LoggerFactory.getLogger(DiskFinder.class);
    private static final Duration POLL = Duration.ofMillis(200);
    private static final long LEAST_ROOM_BYTES = 4 << 20;

    private final DiskStore store;
    private final Devices devices;
    private final Prober prober;
    private final BackgroundTasks background;
    private final ObjectLocks locks;
    private final Bays bays;
    private final AdoptedDisks adopted;
    private final AdoptedDeviceList adoptedList;

    /** The adopted disks whose path has a device that is neither known to be theirs, nor known not to be. */
    private final Set<UUID> doubtful = ConcurrentHashMap.newKeySet();

    /** For each missing disk, the fingerprints of the devices that it was last sought among. */
    private final Map<UUID, List<String>> searched = new ConcurrentHashMap<>();

    private record Sighting(Device device, Probe probe) {}

    private record Watch(UUID disk) {}

    DiskFinder(
            DiskStore store,
            Devices devices,
            Prober prober,
            BackgroundTasks background,
            ObjectLocks locks,
            Bays bays,
            AdoptedDisks adopted,
            AdoptedDeviceList adoptedList) {
        this.store = store;
        this.devices = devices;
        this.prober = prober;
        this.background = background;
        this.locks = locks;
        this.bays = bays;
        this.adopted = adopted;
        this.adoptedList = adoptedList;
    }

    /** Starts a glance at the metadata of every disk, and returns at once. */
    public void watch() {
        searched.keySet().removeIf(id -> store.find(id).isEmpty());
        adoptedList.reconcile();
        if (!background.start(this, () -> store.all().forEach(this::glance))) {
            // The last glance hangs at some disk, which must not hide the others.
            store.all().forEach(disk -> background.start(new Watch(disk.id()), () -> noticeChange(disk.id())));
        }
    }

    /** Reads the disk, after searching for it if need be. Empty if it is missing or does not answer. */
    public Optional<Disk> locate(UUID id) {
        lookAgain(id);
        return store.find(id).filter(disk -> store.presence(id).isOnline());
    }

    /** Reads the disks, and keeps looking for those that are not there for up to {@code patience}. */
    public void await(List<Disk> disks, Duration patience) {
        List<Disk> absent = absent(disks);
        if (!absent.isEmpty() && !patience.isZero()) {
            log.warn(
                    "Waiting up to {} seconds for {}",
                    patience.toSeconds(),
                    absent.stream().map(Disk::path).toList());
        }
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        while (!absent.isEmpty() && deadlineNanos - System.nanoTime() > 0) {
            LockSupport.parkNanos(POLL.toNanos());
            absent = absent(absent);
        }
    }

    /** Why the disk was not online when it was last looked for. */
    public Optional<Refusal> absence(Disk disk) {
        Presence presence = store.presence(disk.id());
        return switch (presence.state()) {
            case ONLINE -> Optional.empty();
            case MISSING ->
                Optional.of(disk.refusal(
                        disk.isAdopted() && presence.device() != null ? "disk-changed" : "disk-missing",
                        "is missing. " + presence.error()));
            case FAILED -> Optional.of(disk.refusal("io-error", "has failed. " + presence.error()));
        };
    }

    /** Whether only the engine, which also has the labels of its SSDs, can tell if an adopted disk is at its path. */
    public boolean isInDoubt(Disk disk) {
        return doubtful.contains(disk.id());
    }

    /** Takes the device at this path for an adopted disk, on the word of the admin or the engine. */
    public void vouchFor(Disk disk, String path) {
        Device device = devices.require(path);
        var sighting = new Sighting(device, prober.probe(device));
        locks.run(
                new Watch(disk.id()),
                () -> store.atomically(() -> {
                    for (Disk other : store.all()) {
                        Presence near = store.presence(other.id());
                        if (other.use() != null
                                && !other.id().equals(disk.id())
                                && near.isOnline()
                                && near.device().overlaps(device)) {
                            throw other.refusal("disk-in-use", other.use().describe() + ".")
                                    .onField("path");
                        }
                    }
                    store.find(disk.id()).ifPresent(now -> recordFound(now, sighting));
                    return null;
                }));
    }

    /** Null if the device that is there now has none. */
    public String hardwareIdAt(String path) {
        return devices.at(path).map(device -> device.hardware().id()).orElse(null);
    }

    /** Says what in this machine holds the disk now, if the kernel knows. */
    public Optional<Refusal> hold(Disk disk) {
        return devices.at(disk.path()).filter(Device::held).map(device -> disk.refusal("disk-in-use", held(device)));
    }

    /** Completes "The disk …", for one that is busy. */
    static String held(Device device) {
        return Objects.requireNonNullElse(device.holder(), "is held by another program, or by the kernel")
                + ". Release it there first.";
    }

    /** Reads a device. A label is taken for data where it lies within another disk than {@code asking}, if any. */
    Probe read(Device device, Disk asking) {
        return interpret(prober.probe(device), device, asking);
    }

    private Probe interpret(Probe probe, Device device, Disk asking) {
        boolean isData = probe.content().isLabel() && (asking == null || !asking.isHosted()) && isData(device, asking);
        return isData ? asHostsData(probe) : probe;
    }

    static Probe asHostsData(Probe probe) {
        return new Probe(probe.sizeBytes(), probe.sectorBytes(), probe.busy(), false, Disk.HOSTS_DATA);
    }

    /** Whether the device is, or lies in, a disk that hosts have had; or lies in a disk that is in use. */
    boolean isData(Device device, Disk asking) {
        for (Disk other : store.all()) {
            if (asking != null && other.id().equals(asking.id())) {
                continue;
            }
            if (other.isHosted() && !store.presence(other.id()).isOnline() && mayBe(other, device)) {
                noticeChange(other.id());
            }
            Presence near = store.presence(other.id());
            if (near.isOnline()
                    && near.device().contains(device)
                    && (other.isHosted() || (other.use() != null && !device.contains(near.device())))) {
                return true;
            }
        }
        return false;
    }

    /** Rules out what it can without reading {@code hosted}, which may hang. */
    private boolean mayBe(Disk hosted, Device device) {
        String id = device.hardware().id();
        if (id != null && hosted.hardware().id() != null && !device.isNested()) {
            return id.equals(hosted.hardware().id());
        }
        return hosted.isAdopted()
                ? adopted.mayHold(hosted, device)
                : device.isNested() || hosted.path().equals(device.path());
    }

    /** Whether the file system under a sparse file has room for it to grow again. */
    public boolean hasRoom(Disk disk) {
        return new File(disk.path()).getUsableSpace() >= LEAST_ROOM_BYTES;
    }

    /** Its state as last found, after a fresh look at its metadata. It is read only if that has changed. */
    public DiskState stateOf(UUID id) {
        noticeChange(id);
        return lastStateOf(id);
    }

    /** Reads the unused SSDs that have not been read since the start. */
    public void readUnusedSsds() {
        store.all().stream()
                .filter(disk -> disk.use() == null && disk.media() == Media.SSD)
                .filter(disk -> store.presence(disk.id()).equals(Presence.UNKNOWN))
                .forEach(disk -> noticeChange(disk.id()));
    }

    /** Never blocks. */
    public DiskState lastStateOf(UUID id) {
        return store.presence(id).state();
    }

    /** Differs from an earlier value if one of the disks has left or arrived since, which kills open handles. */
    public List<String> arrivals(List<Disk> disks) {
        return disks.stream()
                .map(disk -> store.presence(disk.id()))
                .map(presence -> presence.isOnline() ? presence.device().fingerprint() : "")
                .toList();
    }

    void noticeChange(UUID id) {
        Disk disk = store.find(id).orElse(null);
        if (disk == null) {
            return;
        }
        Presence last = store.presence(id);
        Optional<Device> device = devices.at(disk.path());
        Optional<String> now = device.map(Device::fingerprint);
        if (last.equals(Presence.UNKNOWN)
                || !now.equals(Optional.ofNullable(last.device()).map(Device::fingerprint))
                || (last.state() == DiskState.MISSING
                        && !fingerprints(lookalikes(disk)).equals(searched.get(id)))) {
            lookAgain(id);
        } else if (last.isOnline()) {
            // An enclosure may be found after its drives, and lets go of a dying one before the kernel does.
            device.map(Device::bay).ifPresent(bay -> bays.note(id, bay));
        }
    }

    private void glance(Disk disk) {
        var key = new Watch(disk.id());
        Presence last = store.presence(disk.id());
        if (!last.isOnline() || !devices.seemsUnchanged(last.device())) {
            background.hurry(key);
            background.start(key, () -> noticeChange(disk.id()));
        } else if (last.device().drive() != null) {
            // A glance misses a drive's bay and its hardware id.
            background.retry(key, () -> noticeChange(disk.id()));
        }
    }

    private List<Disk> absent(List<Disk> disks) {
        return disks.stream().filter(disk -> locate(disk.id()).isEmpty()).toList();
    }

    private void lookAgain(UUID id) {
        try {
            locks.run(new Watch(id), () -> store.find(id).ifPresent(this::look));
        } catch (Refusal busy) {
            log.debug("An earlier look for disk {} still waits; the last finding stands", id, busy);
        }
    }

    private void look(Disk disk) {
        Device device = devices.at(disk.path()).orElse(null);
        Sighting here;
        try {
            here = device == null ? null : new Sighting(device, read(device, disk));
        } catch (Refusal unreadable) {
            // No search: a label found elsewhere now would most likely be a copy's.
            record(disk, null, new Presence(DiskState.FAILED, unreadable.detail(), device, false));
            return;
        }
        doubtful.remove(disk.id());
        Optional<Sighting> found = disk.isAdopted() ? findAdopted(disk, here) : find(disk, here);
        if (found.isPresent()) {
            recordFound(disk, found.get());
        } else {
            record(disk, null, Presence.missing(whyMissing(disk, here), device));
        }
    }

    private Optional<Sighting> find(Disk disk, Sighting here) {
        return Optional.ofNullable(here)
                .filter(sighting -> isIt(disk, sighting))
                .or(() -> search(disk))
                .or(() -> Optional.ofNullable(here).filter(sighting -> isItErased(disk, sighting)));
    }

    private Optional<Sighting> findAdopted(Disk disk, Sighting here) {
        Presence last = store.presence(disk.id());
        if (last.isOnline()) {
            // Hosts may be writing to it, and the engine checks it at each opening.
            Optional<Sighting> still = Optional.ofNullable(here)
                    .filter(sighting -> sighting.device().isStill(last.device()))
                    .or(() -> devices.all().stream()
                            .filter(device -> device.isStill(last.device()))
                            .findFirst()
                            .flatMap(device -> sight(device, disk)));
            if (still.isPresent()) {
                return still;
            }
        }
        Adoption adoption = adopted.adoptionOf(disk).orElse(null);
        if (adoption == null) {
            return find(disk, here);
        }
        Optional<AdoptedDisks.Match> atHome =
                Optional.ofNullable(here).flatMap(sighting -> adopted.match(disk, adoption, sighting.device()));
        if (atHome.filter(match -> match.found().isRecognised()).isPresent()) {
            return Optional.of(here);
        }
        Optional<Sighting> moved = adopted.follow(disk, adoption, newLookalikes(disk))
                .flatMap(device -> sight(device, disk))
                .filter(sighting -> !isALabelledDiskAtHome(sighting, here));
        if (moved.isPresent() || atHome.isEmpty()) {
            return moved;
        }
        if (atHome.get().isEvident()) {
            return Optional.of(here);
        }
        if (atHome.get().found().hardware() == Hardware.UNKNOWN
                && store.find(here.probe().content().diskId()).isEmpty()
                && !belongsToAnother(disk, here)) {
            doubtful.add(disk.id());
        }
        return Optional.empty();
    }

    /** A host may have written the exact image of that disk. Only if the two have changed places is there another. */
    private boolean isALabelledDiskAtHome(Sighting sighting, Sighting atAdoptedPath) {
        UUID label = sighting.probe().content().diskId();
        return store.find(label)
                        .filter(owner -> owner.hasOwnLabel()
                                && owner.path().equals(sighting.device().path()))
                        .isPresent()
                && (atAdoptedPath == null
                        || !label.equals(atAdoptedPath.probe().content().diskId()));
    }

    private boolean isIt(Disk disk, Sighting sighting) {
        if (!disk.isAdopted() && disk.id().equals(sighting.probe().content().diskId())) {
            return true;
        }
        if (belongsToAnother(disk, sighting) || disk.hasOwnLabel()) {
            return false;
        }
        if (disk.hardware().id() != null) {
            return disk.hardware().id().equals(sighting.device().hardware().id());
        }
        return disk.path().equals(sighting.device().path())
                && (!disk.isHosted() || disk.sizeBytes() == sighting.probe().sizeBytes());
    }

    /** Nothing rests on the label of an unused disk, so its owner may erase it. */
    private boolean isItErased(Disk disk, Sighting sighting) {
        return disk.use() == null
                && !belongsToAnother(disk, sighting)
                && Objects.equals(
                        disk.hardware().id(), sighting.device().hardware().id());
    }

    private boolean belongsToAnother(Disk disk, Sighting sighting) {
        return store.find(sighting.probe().content().diskId())
                .filter(labelled -> !disk.isHosted() || (disk.isAdopted() && !isElsewhere(labelled, sighting)))
                .or(() -> store.occupant(sighting.device()))
                .filter(other -> !other.id().equals(disk.id()))
                .isPresent();
    }

    /** Whether the disk is at its own path, so that what was sighted has only a copy of its label. */
    private boolean isElsewhere(Disk labelled, Sighting sighting) {
        return devices.at(labelled.path())
                .filter(device -> !device.isStill(sighting.device()))
                .flatMap(this::sightAsItIs)
                .filter(home -> labelled.id().equals(home.probe().content().diskId()))
                .isPresent();
    }

    private Optional<Sighting> search(Disk disk) {
        List<Sighting> matches = newLookalikes(disk).stream()
                .flatMap(device -> sight(device, disk).stream())
                .filter(sighting -> isIt(disk, sighting))
                .toList();
        // Of two with one label, one is a copy and may be stale. The admin chooses, by registering it.
        return matches.size() == 1 ? Optional.of(matches.get(0)) : Optional.empty();
    }

    private Optional<Sighting> sight(Device device, Disk asking) {
        return sightAsItIs(device).map(seen -> new Sighting(device, interpret(seen.probe(), device, asking)));
    }

    private Optional<Sighting> sightAsItIs(Device device) {
        try {
            return Optional.of(new Sighting(device, prober.probe(device)));
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
    }

    /** None if the disk was last sought among the same. */
    private List<Device> newLookalikes(Disk disk) {
        List<Device> lookalikes = lookalikes(disk);
        List<String> fingerprints = fingerprints(lookalikes);
        return fingerprints.equals(searched.put(disk.id(), fingerprints)) ? List.of() : lookalikes;
    }

    /** The devices at other paths that could be this disk, or a clone of it. No others are read. */
    private List<Device> lookalikes(Disk disk) {
        String hardwareId = disk.hardware().id();
        boolean knownByContent = disk.hasOwnLabel() || disk.isAdopted();
        return devices.all().stream()
                .filter(device -> !device.held() && !device.path().equals(disk.path()))
                .filter(device -> (hardwareId != null
                                && hardwareId.equals(device.hardware().id()))
                        || (knownByContent && device.sizeBytes() >= disk.sizeBytes()))
                .filter(device -> store.occupant(device)
                        .filter(other -> other.use() != null && !other.id().equals(disk.id()))
                        .isEmpty())
                .toList();
    }

    private static List<String> fingerprints(List<Device> found) {
        return found.stream().map(Device::fingerprint).toList();
    }

    private static String whyMissing(Disk disk, Sighting instead) {
        if (instead == null) {
            return "Nothing is at its path.";
        }
        if (instead.probe().sizeBytes() < disk.sizeBytes()) {
            return "What is at its path has %d bytes, not %d bytes."
                    .formatted(instead.probe().sizeBytes(), disk.sizeBytes());
        }
        if (disk.isAdopted()) {
            return "What is at its path is another disk, an older copy, or was changed while it was not served.";
        }
        return "Another disk is at its path, holding "
                + Disk.describe(instead.probe().content()) + ".";
    }

    private void recordFound(Disk disk, Sighting sighting) {
        searched.remove(disk.id());
        doubtful.remove(disk.id());
        bays.note(disk.id(), sighting.device().bay());
        // An unused disk that is known only by its path gives way to one that is known by more.
        store.occupant(sighting.device())
                .filter(other -> disk.use() != null && other.use() == null)
                .ifPresent(other -> {
                    String why = "The disk at its path " + disk.use().describe() + ".";
                    record(other, null, Presence.missing(why, sighting.device()));
                });
        record(
                disk,
                sighting,
                Presence.online(sighting.device(), sighting.probe().busy()));
    }

    private void record(Disk before, Sighting sighting, Presence presence) {
        boolean returned = presence.isOnline() && !store.presence(before.id()).isOnline();
        store.atomically(() -> {
            // If it was claimed, labelled or removed meanwhile, what was read of it is out of date.
            store.find(before.id()).filter(before::equals).ifPresent(disk -> {
                store.save(sighting == null ? disk : disk.foundAt(sighting.device(), sighting.probe()), presence);
            });
            return null;
        });
        if (returned && before.use() != null) {
            background.hurry(before.use().id());
        }
    }
}
