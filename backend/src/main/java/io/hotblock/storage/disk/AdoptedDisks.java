package io.hotblock.storage.disk;

import io.hotblock.engine.Format.Adoption;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.Reply.Comparison;
import io.hotblock.engine.Reply.Hardware;
import io.hotblock.engine.Reply.Likeness;
import io.hotblock.platform.problem.Refusal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.stereotype.Component;

/**
 * Tells which device is an adopted disk, by the fingerprint in its state file. A device that several could be goes to
 * the one with the best evidence. Whether it may then be served is for the engine to say.
 */
@Component
class AdoptedDisks {
    private static final Comparator<Comparison> BY_EVIDENCE =
            Comparator.comparing(Evidence::of).thenComparingInt(Comparison::matching);

    private final DiskStore store;
    private final Devices devices;
    private final Prober prober;
    private final ObjectProvider<DiskOwners> owners;

    /** Where each that was sought had been, since another may turn out to be there. */
    private final Map<UUID, String> formerPaths = new ConcurrentHashMap<>();

    /** From the weakest on. */
    private enum Evidence {
        NONE,
        BLANK,
        MOST_DATA,
        HARDWARE,
        HARDWARE_AND_BLANK,
        DATA,
        HARDWARE_AND_DATA;

        static Evidence of(Comparison found) {
            if (found.hasSameData()) {
                return found.isSameHardware() ? HARDWARE_AND_DATA : DATA;
            }
            boolean blank = found.likeness() == Likeness.BLANK;
            if (found.isSameHardware()) {
                return blank ? HARDWARE_AND_BLANK : HARDWARE;
            }
            if (!found.isPlausible()) {
                return NONE;
            }
            return blank ? BLANK : MOST_DATA;
        }
    }

    /** A device, and how it compares with one adopted disk. */
    record Match(Device device, Comparison found) {
        boolean isEvident() {
            return Evidence.of(found) != Evidence.NONE;
        }
    }

    AdoptedDisks(DiskStore store, Devices devices, Prober prober, ObjectProvider<DiskOwners> owners) {
        this.store = store;
        this.devices = devices;
        this.prober = prober;
        this.owners = owners;
    }

    /** Empty until its state file has one, and while that is lost. */
    Optional<Adoption> adoptionOf(Disk adopted) {
        try {
            String stateFile =
                    owners.getObject().stateFileOf(adopted.use().id()).toString();
            return Optional.ofNullable(prober.inspect(stateFile).label())
                    .map(label -> label.role().adopted())
                    .map(VirtualDiskRecord::adoption);
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
    }

    /** Empty if the device cannot be read, or is more evidently another adopted disk. */
    Optional<Match> match(Disk disk, Adoption adoption, Device device) {
        return compare(adoption, device)
                .filter(own -> isCertain(own) || rivals(disk).stream().noneMatch(other -> outdoes(other, device, own)))
                .map(own -> new Match(device, own));
    }

    /** Which of the devices at other paths it has moved to, if that is beyond doubt. */
    Optional<Device> follow(Disk disk, Adoption adoption, List<Device> others) {
        formerPaths.keySet().removeIf(id -> store.find(id).isEmpty());
        formerPaths.put(disk.id(), disk.path());
        List<Match> matches = others.stream()
                .flatMap(device -> match(disk, adoption, device).stream())
                .filter(match -> match.found().isRecognised() || isItsSuccessor(disk, match))
                .toList();
        return only(matches.stream().filter(match -> match.found().isSameHardware()))
                .or(() -> only(matches.stream().filter(match -> hasChangedPlaces(disk, match.device()))))
                .or(() -> only(matches.stream()));
    }

    private static Optional<Device> only(Stream<Match> matches) {
        List<Match> all = matches.toList();
        return all.size() == 1 ? Optional.of(all.get(0).device()) : Optional.empty();
    }

    /** Whether the device could be this adopted disk, or lie within it. Reads only that device. */
    boolean mayHold(Disk adopted, Device device) {
        return device.isNested()
                || adoptionOf(adopted)
                        .map(adoption -> compare(adoption, device)
                                .filter(found -> found.isSameHardware() || found.isPlausible())
                                .isPresent())
                        .orElse(true);
    }

    /** A copy on other hardware may be somebody's backup, unless it is larger, or has changed places with another. */
    private boolean isItsSuccessor(Disk disk, Match match) {
        return match.found().hasSameData()
                && match.found().hardware() == Hardware.OTHER
                && (match.device().sizeBytes() > disk.sizeBytes() || hasChangedPlaces(disk, match.device()));
    }

    private boolean hasChangedPlaces(Disk disk, Device device) {
        return rivals(disk).stream()
                .anyMatch(other ->
                        device.path().equals(other.path()) || device.path().equals(formerPaths.get(other.id())));
    }

    private List<Disk> rivals(Disk disk) {
        return store.all().stream()
                .filter(other -> other.isAdopted() && !other.id().equals(disk.id()))
                .toList();
    }

    /** One that is certain of the device at its own path has no claim to another. */
    private boolean outdoes(Disk rival, Device device, Comparison own) {
        Adoption adoption = adoptionOf(rival).orElse(null);
        return adoption != null
                && compare(adoption, device)
                        .filter(theirs -> BY_EVIDENCE.compare(theirs, own) > 0)
                        .isPresent()
                && devices.at(rival.path())
                        .filter(home -> !home.isStill(device))
                        .flatMap(home -> compare(adoption, home))
                        .filter(AdoptedDisks::isCertain)
                        .isEmpty();
    }

    private static boolean isCertain(Comparison found) {
        return Evidence.of(found) == Evidence.HARDWARE_AND_DATA;
    }

    private Optional<Comparison> compare(Adoption adoption, Device device) {
        try {
            return Optional.of(prober.compare(device, adoption));
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
    }
}
