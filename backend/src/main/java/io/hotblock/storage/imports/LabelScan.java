package io.hotblock.storage.imports;

import io.hotblock.engine.Format.Adoption;
import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.Label;
import io.hotblock.engine.Format.RaidGroup;
import io.hotblock.engine.Format.Role;
import io.hotblock.engine.Format.SharedRecord;
import io.hotblock.engine.Format.SliceRecord;
import io.hotblock.engine.Format.SsdLabel;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.Reply.Comparison;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.disk.UnusedDisks;
import io.hotblock.storage.disk.UnusedDisks.Spare;
import io.hotblock.storage.imports.LabelReader.Reading;
import io.hotblock.storage.pool.Catalogs;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.pool.RaidPlanner;
import io.hotblock.storage.virtualdisk.ExportNames;
import io.hotblock.storage.virtualdisk.ImportedVirtualDisks;
import io.hotblock.storage.virtualdisk.SharedCacheDirectory;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Reads the labels of spare disks and stray state files, and pieces together what could be imported. */
@Component
public class LabelScan {
    private final RaidPlanner raid;
    private final UnusedDisks unusedDisks;
    private final LabelReader reader;
    private final Pools pools;
    private final VirtualDisks virtualDisks;
    private final ImportedVirtualDisks imported;
    private final SharedCacheDirectory sharedCaches;

    LabelScan(
            RaidPlanner raid,
            UnusedDisks unusedDisks,
            LabelReader reader,
            Pools pools,
            VirtualDisks virtualDisks,
            ImportedVirtualDisks imported,
            SharedCacheDirectory sharedCaches) {
        this.raid = raid;
        this.unusedDisks = unusedDisks;
        this.reader = reader;
        this.pools = pools;
        this.virtualDisks = virtualDisks;
        this.imported = imported;
        this.sharedCaches = sharedCaches;
    }

    public LabelScanResult take() {
        List<Spare> spares = unusedDisks.all();
        Map<UUID, Path> stateFiles = imported.strayStateFiles();
        List<String> sharedPaths = unusedDisks.sharedPaths();
        Map<String, Reading> readings = reader.read(Stream.concat(
                        Stream.concat(spares.stream().map(Spare::path), sharedPaths.stream()),
                        stateFiles.values().stream().map(Path::toString))
                .toList());

        Map<UUID, List<Reading>> byOwner = new HashMap<>();
        Set<UUID> poolIds = new HashSet<>();
        Set<UUID> pooledIds = new HashSet<>();
        Set<UUID> adoptedIds = new HashSet<>(stateFiles.keySet());
        List<Reading> labelled = withoutHostsData(labelled(spares, readings), readings.values());
        Stream<Reading> slices = Stream.concat(
                        labelled.stream(), sharedPaths.stream().map(readings::get))
                .flatMap(Reading::slices);
        for (Reading disk : Stream.concat(labelled.stream(), slices).toList()) {
            Role role = disk.label().role();
            UUID owner;
            if (role.pool() != null) {
                owner = role.pool().id();
                poolIds.add(owner);
                // Its SSDs may still call one adopted that has just moved here.
                Catalogs.virtualDisks(role.pool()).forEach(inPool -> pooledIds.add(inPool.id()));
            } else if (role.cache() != null) {
                owner = role.cache().owner().virtualDisk();
                if (role.cache().owner().adopted() != null) {
                    adoptedIds.add(owner);
                }
            } else {
                continue;
            }
            byOwner.computeIfAbsent(owner, unused -> new ArrayList<>()).add(disk);
        }
        return new LabelScanResult(
                poolIds.stream()
                        .filter(id -> pools.find(id).isEmpty())
                        .map(id -> pool(byOwner.get(id), byOwner))
                        .sorted(Comparator.comparing(pool -> pool.catalog().name()))
                        .toList(),
                adoptedIds.stream()
                        .filter(id -> !imported.isKnown(id) && !pooledIds.contains(id))
                        .flatMap(id -> adopted(
                                id,
                                stateFiles.containsKey(id)
                                        ? readings.get(stateFiles.get(id).toString())
                                        : null,
                                ssdsOf(id, byOwner))
                                .stream())
                        .sorted(Comparator.comparing(disk -> disk.label().name()))
                        .toList(),
                labelled.stream()
                        .filter(disk -> disk.label().role().shared() != null)
                        .collect(Collectors.groupingBy(
                                disk -> disk.label().role().shared().cache().id()))
                        .values()
                        .stream()
                        .map(LabelScan::shared)
                        .filter(shared -> !sharedCaches.exists(shared.cache().id()))
                        .sorted(Comparator.comparing(shared -> shared.cache().name()))
                        .toList());
    }

    /** An SSD that the newest label does not list still counts while a virtual disk has space on it. */
    private static LabelScanResult.Shared shared(List<Reading> ssds) {
        SharedRecord cache = ssds.stream()
                .map(ssd -> ssd.label().role().shared().cache())
                .max(Comparator.comparingLong(SharedRecord::revision))
                .orElseThrow();
        List<Reading> parts = ssds.stream()
                .filter(ssd -> cache.disks().contains(ssd.label().disk())
                        || !ssd.label().role().shared().slices().isEmpty())
                .toList();
        List<String> tenants = parts.stream()
                .flatMap(ssd -> ssd.label().role().shared().slices().stream())
                .map(SliceRecord::name)
                .distinct()
                .sorted()
                .toList();
        return new LabelScanResult.Shared(
                cache, tenants, pathsOf(parts), trouble(parts).orElse(null));
    }

    /** A state file or an SSD knows its adopted disk, so what looks like a label on that is a host's data. */
    private List<Reading> withoutHostsData(List<Reading> labelled, Collection<Reading> all) {
        List<Reading> witnesses = all.stream()
                .filter(reading -> reading.label() != null)
                .flatMap(reading -> Stream.concat(Stream.of(reading), reading.slices()))
                .filter(reading -> reading.adoption() != null)
                .toList();
        return labelled.stream()
                .filter(disk -> witnesses.stream()
                        .noneMatch(witness ->
                                !witness.path().equals(disk.path()) && isAdopted(disk, witness.adoption(), labelled)))
                .toList();
    }

    /** By its data alone, a disk cannot be told from a host's exact image of it. Then the admin chooses. */
    private boolean isAdopted(Reading disk, Adoption adoption, List<Reading> labelled) {
        Predicate<Reading> isRecognised = other -> reader.compare(other.path(), adoption)
                .filter(Comparison::isRecognised)
                .isPresent();
        return isRecognised.test(disk)
                && labelled.stream().filter(other -> !other.equals(disk)).noneMatch(isRecognised);
    }

    /** Of two disks with one label, the admin chooses one by registering it. */
    private static List<Reading> labelled(List<Spare> spares, Map<String, Reading> readings) {
        Set<UUID> chosen = spares.stream()
                .filter(Spare::registered)
                .map(spare -> readings.get(spare.path()).label())
                .filter(Objects::nonNull)
                .map(Label::disk)
                .collect(Collectors.toSet());
        return spares.stream()
                .filter(spare -> {
                    Label label = readings.get(spare.path()).label();
                    return label != null && (spare.registered() || !chosen.contains(label.disk()));
                })
                .map(spare -> readings.get(spare.path()))
                .distinct()
                .toList();
    }

    private LabelScanResult.Pool pool(List<Reading> disks, Map<UUID, List<Reading>> byOwner) {
        Catalog catalog = disks.stream()
                .map(disk -> disk.label().role().pool())
                .filter(Objects::nonNull)
                .max(Comparator.comparingLong(Catalog::revision))
                .orElseThrow();
        List<UUID> members = Catalogs.disksOf(catalog.groups());
        List<Reading> parts = new ArrayList<>(disks);
        parts.removeIf(disk -> !members.contains(disk.label().disk()));
        catalog.virtualDisks().stream()
                .filter(disk -> disk.movedTo() == null)
                .forEach(disk -> parts.addAll(membersOf(disk.cache(), ssdsOf(disk.id(), byOwner))));
        Map<UUID, String> paths = pathsOf(parts);

        List<VirtualDiskRecord> counting = Catalogs.virtualDisks(catalog);
        Map<UUID, String> exportNames = ExportNames.of(counting);
        Refusal obstacle = Catalogs.groupsInUse(catalog).stream()
                .flatMap(group -> shortage(group, paths.keySet()).stream())
                .findFirst()
                .or(() -> emptiness(catalog))
                .or(() -> trouble(parts))
                .or(() ->
                        clash("pool", catalog.name(), pools.find(catalog.name()).isPresent()))
                .or(() -> counting.stream()
                        .flatMap(disk -> clash(disk, exportNames.get(disk.id())).stream())
                        .findFirst())
                .orElse(null);
        return new LabelScanResult.Pool(catalog, paths, obstacle);
    }

    private Optional<Refusal> shortage(RaidGroup group, Set<UUID> found) {
        List<Boolean> usable = group.members().stream()
                .map(member -> member.isCurrent() && found.contains(member.disk()))
                .toList();
        return raid.survives(group.raid(), usable)
                ? Optional.empty()
                : Optional.of(Refusal.conflict(
                        "disk-missing",
                        "Only %d of the %d disks of the pool's %s group were found and up to date, which is not enough. Connect the others."
                                .formatted(Collections.frequency(usable, true), usable.size(), group.raid())));
    }

    private static Optional<Refusal> emptiness(Catalog catalog) {
        return Catalogs.groupsInUse(catalog).isEmpty()
                ? Optional.of(Refusal.conflict("damaged-metadata", "The label gives the pool no space."))
                : Optional.empty();
    }

    /** Empty if it has moved into a pool, or all that is left of it is a state file that was never written. */
    private Optional<LabelScanResult.Adopted> adopted(UUID id, Reading stateFile, List<Reading> ssds) {
        VirtualDiskRecord stated = stateFile == null || stateFile.label() == null
                ? null
                : stateFile.label().role().adopted();
        Refusal flaw = null;
        if (stateFile != null && (stateFile.error() != null || stateFile.label() != null)) {
            if (stated == null || !stated.id().equals(id)) {
                stated = null;
                flaw = Refusal.conflict(
                        "damaged-metadata",
                        "The state file %s cannot be used; move it away to import without it. %s"
                                .formatted(
                                        stateFile.path(),
                                        Objects.requireNonNullElse(stateFile.error(), "It has another's label.")));
            }
        }
        List<SsdLabel> copies = (stated == null ? ssds : membersOf(stated.cache(), ssds))
                .stream()
                        .map(ssd -> ssd.label().role().cache())
                        .filter(copy -> copy.owner().adopted() != null)
                        .toList();
        SsdLabel newest = copies.isEmpty()
                ? null
                : Collections.max(
                        copies, Comparator.comparingLong(copy -> copy.cache().revision()));
        if (stated != null && stated.movedTo() != null) {
            return Optional.empty();
        }
        VirtualDiskRecord label;
        if (stated != null) {
            label = stated;
        } else if (newest != null) {
            label = unpooled(
                    id,
                    newest.owner().name(),
                    newest.state() == null
                            ? newest.owner().adopted().sizeBytes()
                            : newest.state().sizeBytes(),
                    newest.cache(),
                    newest.state() == null ? null : newest.state().adoption());
        } else if (flaw != null) {
            label = unpooled(id, id.toString(), 0, null, null);
        } else {
            return Optional.empty();
        }
        if (flaw == null
                && copies.stream().map(copy -> copy.cache().id()).distinct().count() > 1) {
            flaw = Refusal.conflict(
                    "ambiguous-labels",
                    "These SSDs are from different caches of that disk: %s. Disconnect those of the older ones."
                            .formatted(ssds.stream().map(Reading::path).collect(Collectors.joining(", "))));
        }
        List<Reading> parts = membersOf(label.cache(), ssds);
        Refusal obstacle = Optional.ofNullable(flaw)
                .or(() -> trouble(parts))
                .or(() -> clash(label, label.name()))
                .orElse(null);
        String lastPath = newest == null ? null : newest.owner().adopted().path();
        return Optional.of(new LabelScanResult.Adopted(label, lastPath, stated != null, pathsOf(parts), obstacle));
    }

    private static VirtualDiskRecord unpooled(
            UUID id, String name, long sizeBytes, CacheRecord cache, Adoption adoption) {
        return new VirtualDiskRecord(
                id, name, sizeBytes, List.of(), cache, null, adoption, null, false, null, null, false, null, null, null,
                null, null);
    }

    private static List<Reading> ssdsOf(UUID virtualDisk, Map<UUID, List<Reading>> byOwner) {
        return byOwner.getOrDefault(virtualDisk, List.of()).stream()
                .filter(disk -> disk.label().role().cache() != null)
                .toList();
    }

    /** An SSD counts only while the cache's record names it. {@code cache} may be null. */
    private static List<Reading> membersOf(CacheRecord cache, List<Reading> ssds) {
        return ssds.stream()
                .filter(ssd -> cache != null
                        && cache.id().equals(ssd.label().role().cache().cache().id())
                        && cache.disks().contains(ssd.label().disk()))
                .toList();
    }

    private static Map<UUID, String> pathsOf(List<Reading> disks) {
        return disks.stream()
                .collect(Collectors.toMap(disk -> disk.label().disk(), Reading::path, (first, copy) -> first));
    }

    private static Optional<Refusal> trouble(List<Reading> disks) {
        Map<UUID, String> seen = new HashMap<>();
        for (Reading disk : disks) {
            String twin = seen.put(disk.label().disk(), disk.path());
            if (twin != null) {
                return Optional.of(Refusal.conflict(
                        "ambiguous-labels",
                        "%s and %s have the same label, so one is a copy. Register the right one."
                                .formatted(twin, disk.path())));
            }
            if (disk.busy()) {
                return Optional.of(Refusal.conflict(
                        "disk-in-use", "The disk " + disk.path() + " is held by another program. Stop that first."));
            }
        }
        return Optional.empty();
    }

    private Optional<Refusal> clash(VirtualDiskRecord disk, String exportName) {
        boolean taken = virtualDisks.holderOf(disk.name()).isPresent()
                || virtualDisks.find(disk.id()).isPresent();
        return clash("virtual disk", disk.name(), taken)
                .or(() -> clash(
                        "virtual disk",
                        exportName,
                        virtualDisks.holderOf(exportName).isPresent()));
    }

    private static Optional<Refusal> clash(String kind, String name, boolean taken) {
        if (!name.matches(NameRules.PATTERN)) {
            return Optional.of(Refusal.conflict(
                    "damaged-metadata", "The label gives a %s a name that Hotblock does not allow.".formatted(kind)));
        }
        return taken
                ? Optional.of(Refusal.conflict(
                        "already-exists",
                        "There is already a %s \"%s\" here, and an import keeps its names.".formatted(kind, name)))
                : Optional.empty();
    }
}
