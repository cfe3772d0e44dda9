package io.hotblock.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.Reply.Probe;
import io.hotblock.problem.Refusal;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Finds disks, wherever they are today. A labelled disk is known by its label; any other by its hardware id, failing
 * that by its path and, once adopted, its size.
 *
 * <p>A disk is read only when asked for, or when its metadata shows that something came or went.
 */
@Component
public class DiskFinder {
    /** How long an opening waits for late SSDs: one that it goes without is ejected, and can only rejoin empty. */
    public static final Duration SSD_PATIENCE = Duration.ofSeconds(3);

    private static final Logger log = LoggerFactory.getLogger(DiskFinder.class);
    private static final Duration POLL = Duration.ofMillis(200);

    private final DiskStore store;
    private final Devices devices;
    private final Prober prober;
    private final Chores chores;
    private final Turns turns;
    private final Bays bays;

    /** For each missing disk, the fingerprints of the devices that it was last sought among. */
    private final Map<UUID, List<String>> searched = new ConcurrentHashMap<>();

    private record Sighting(Device device, Probe probe) {}

    private record Watch(UUID disk) {}

    DiskFinder(DiskStore store, Devices devices, Prober prober, Chores chores, Turns turns, Bays bays) {
        this.store = store;
        this.devices = devices;
        this.prober = prober;
        this.chores = chores;
        this.turns = turns;
        this.bays = bays;
    }

    /** Starts a glance at the metadata of every disk, and returns at once. */
    public void watch() {
        searched.keySet().removeIf(id -> store.find(id).isEmpty());
        if (!chores.start(this, () -> store.all().forEach(this::glance))) {
            // The last glance hangs at some disk, which must not hide the others.
            store.all().forEach(disk -> chores.start(new Watch(disk.id()), () -> noticeChange(disk.id())));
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
            case MISSING -> Optional.of(disk.refusal("disk-missing", "is missing. " + presence.error()));
            case FAILED -> Optional.of(disk.refusal("io-error", "has failed. " + presence.error()));
        };
    }

    /** Its state as last found, after a fresh look at its metadata. It is read only if that has changed. */
    public DiskState stateOf(UUID id) {
        noticeChange(id);
        return lastStateOf(id);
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
            chores.hurry(key);
            chores.start(key, () -> noticeChange(disk.id()));
        } else if (last.device().drive() != null) {
            // A glance misses a drive's bay and its hardware id.
            chores.retry(key, () -> noticeChange(disk.id()));
        }
    }

    private List<Disk> absent(List<Disk> disks) {
        return disks.stream().filter(disk -> locate(disk.id()).isEmpty()).toList();
    }

    private void lookAgain(UUID id) {
        try {
            turns.run(new Watch(id), () -> store.find(id).ifPresent(this::look));
        } catch (Refusal busy) {
            log.debug("An earlier look for disk {} still waits; the last finding stands", id, busy);
        }
    }

    private void look(Disk disk) {
        Device device = devices.at(disk.path()).orElse(null);
        Sighting here;
        try {
            here = device == null ? null : new Sighting(device, prober.probe(device));
        } catch (Refusal unreadable) {
            // No search: a label found elsewhere now would most likely be a copy's.
            record(disk, null, new Presence(DiskState.FAILED, unreadable.detail(), device, false));
            return;
        }
        Optional<Sighting> found = Optional.ofNullable(here)
                .filter(sighting -> isIt(disk, sighting))
                .or(() -> search(disk))
                .or(() -> Optional.ofNullable(here).filter(sighting -> isItErased(disk, sighting)));
        if (found.isPresent()) {
            searched.remove(disk.id());
            Sighting sighting = found.get();
            bays.note(disk.id(), sighting.device().bay());
            record(
                    disk,
                    sighting,
                    Presence.online(sighting.device(), sighting.probe().busy()));
        } else {
            record(disk, null, Presence.missing(whyMissing(disk, here), device));
        }
    }

    private boolean isIt(Disk disk, Sighting sighting) {
        UUID label = sighting.probe().content().diskId();
        if (disk.id().equals(label)) {
            return true;
        }
        boolean adopted = disk.use() != null && disk.use().role() == DiskUse.Role.ADOPTED;
        if (belongsToAnother(disk, sighting) || (disk.hasOwnLabel() && !adopted)) {
            return false;
        }
        if (disk.hardware().id() != null) {
            return disk.hardware().id().equals(sighting.device().hardware().id());
        }
        return disk.path().equals(sighting.device().path())
                && (!adopted || disk.sizeBytes() == sighting.probe().sizeBytes());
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
                .or(() -> store.occupant(sighting.device()))
                .filter(other -> !other.id().equals(disk.id()))
                .isPresent();
    }

    private Optional<Sighting> search(Disk disk) {
        List<Device> lookalikes = lookalikes(disk);
        List<String> fingerprints = fingerprints(lookalikes);
        if (fingerprints.equals(searched.put(disk.id(), fingerprints))) {
            return Optional.empty();
        }
        List<Sighting> matches = new ArrayList<>();
        for (Device device : lookalikes) {
            probe(device).filter(sighting -> isIt(disk, sighting)).ifPresent(matches::add);
        }
        // Of two with one label, one is a copy and may be stale. The admin chooses, by registering it.
        return matches.size() == 1 ? Optional.of(matches.get(0)) : Optional.empty();
    }

    private Optional<Sighting> probe(Device device) {
        try {
            return Optional.of(new Sighting(device, prober.probe(device)));
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
    }

    /** The devices at other paths that could be this disk. No others are read. */
    private List<Device> lookalikes(Disk disk) {
        String hardwareId = disk.hardware().id();
        return devices.all().stream()
                .filter(device -> !device.held() && !device.path().equals(disk.path()))
                .filter(device -> (hardwareId != null
                                && hardwareId.equals(device.hardware().id()))
                        || (disk.hasOwnLabel() && device.sizeBytes() == disk.sizeBytes()))
                .toList();
    }

    private static List<String> fingerprints(List<Device> found) {
        return found.stream().map(Device::fingerprint).toList();
    }

    private static String whyMissing(Disk disk, Sighting instead) {
        if (instead == null) {
            return "Nothing is at its path.";
        }
        if (instead.probe().sizeBytes() != disk.sizeBytes()) {
            return "What is at its path has %d bytes, not %d bytes."
                    .formatted(instead.probe().sizeBytes(), disk.sizeBytes());
        }
        return "Another disk is at its path, holding "
                + Disk.describe(instead.probe().content()) + ".";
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
            chores.hurry(before.use().id());
        }
    }
}
