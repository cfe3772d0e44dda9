package io.hotblock.cli;

import static io.hotblock.cli.TerminalFormats.size;

import io.hotblock.cli.client.TerminalText;
import io.hotblock.engine.Format;
import io.hotblock.engine.Format.CacheOwner;
import io.hotblock.engine.Format.CacheRecord;
import io.hotblock.engine.Format.Catalog;
import io.hotblock.engine.Format.Label;
import io.hotblock.engine.Format.Member;
import io.hotblock.engine.Format.RaidGroup;
import io.hotblock.engine.Format.Role;
import io.hotblock.engine.Format.SharedLabel;
import io.hotblock.engine.Format.SharedRecord;
import io.hotblock.engine.Format.SideRecord;
import io.hotblock.engine.Format.SliceRecord;
import io.hotblock.engine.Format.SsdLabel;
import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.engine.Format.Zone;
import io.hotblock.engine.Reply.DirtyRange;
import io.hotblock.engine.Reply.Inspection;
import io.hotblock.engine.Reply.JournalState;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.disk.SnapshotRecords;
import io.hotblock.storage.pool.Raid;
import io.hotblock.storage.virtualdisk.ExportNames;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** A label and a journal in plain words. */
final class InspectionReport {
    private static final int MOST_RANGES = 8;

    private final Inspection inspection;
    private final List<String> lines = new ArrayList<>();

    private InspectionReport(Inspection inspection) {
        this.inspection = inspection;
    }

    static List<String> of(String path, Inspection inspection) {
        var report = new InspectionReport(inspection);
        report.disk(path, inspection.label());
        return report.lines.stream().map(TerminalText::safe).toList();
    }

    private void disk(String path, Label label) {
        Role role = label.role();
        lines.add(
                "%s: %s, format version %d".formatted(path, size(inspection.sizeBytes()), inspection.formatVersion()));
        if (inspection.busy()) {
            lines.add("It is in use, so it may have changed while it was read.");
        }
        if (role.adopted() != null) {
            lines.add("It is the state file of the adopted disk " + label.disk() + ".");
            virtualDisk(role.adopted());
            return;
        }
        if (role.image() != null) {
            lines.add("It is the state file of a Ceph RBD image.");
            virtualDisk(role.image().virtualDisk());
            return;
        }
        if (role.witness() != null) {
            lines.add("It is the state file of the pool %s, whose disks are stale below revision %d."
                    .formatted(role.witness().pool(), role.witness().leastRevision()));
            return;
        }
        lines.add("Disk id: " + label.disk());
        if (label.sizeBytes() != inspection.sizeBytes()) {
            lines.add("It has %d bytes, and had %d when it was labelled."
                    .formatted(inspection.sizeBytes(), label.sizeBytes()));
        }
        if (role.pool() != null) {
            pool(role.pool());
        } else if (role.cache() != null) {
            ssd(role.cache());
        } else if (role.shared() != null) {
            sharedSsd(role.shared());
        } else {
            lines.add("It was released from a pool or a cache, and counts as blank.");
        }
    }

    private void pool(Catalog pool) {
        lines.add("It belongs to the pool \"%s\" (%s), at revision %d and epoch %d."
                .formatted(pool.name(), pool.id(), pool.revision(), pool.epoch()));
        if (pool.log() == null) {
            lines.add("  It is from an earlier release, and is migrated when it is next opened.");
        }
        pool.groups().forEach(this::group);
        if (pool.groups().stream()
                .anyMatch(group ->
                        group.members().size() > 1 && Raid.of(group.raid()).isRedundant())) {
            lines.add("  Only the highest revision among its disks tells whether this one is still up to date.");
        }
        if (pool.virtualDisks().isEmpty()) {
            lines.add("The pool has no virtual disks.");
        }
        pool.virtualDisks().forEach(this::virtualDisk);
        pool.retired()
                .forEach(disk -> lines.add("The deleted virtual disk \"%s\" (%s) keeps what its clones need."
                        .formatted(disk.name(), disk.id())));
    }

    private void group(RaidGroup group) {
        long sizeBytes = group.zones().stream().mapToLong(Zone::lengthBytes).sum();
        lines.add("  Group %d: %s, %s"
                .formatted(
                        group.id(),
                        group.raid(),
                        group.zones().isEmpty() ? "joining or leaving, and not needed" : size(sizeBytes)));
        for (Member member : group.members()) {
            lines.add("    Disk %s: %s of data%s%s"
                    .formatted(
                            member.disk(),
                            size(member.dataBytes()),
                            state(member),
                            member.disk().equals(inspection.label().disk()) ? " (this disk)" : ""));
        }
        for (Zone zone : group.zones()) {
            if (zone.checksumTable() != null && zone.checksumTable().coveredBytes() < zone.lengthBytes()) {
                lines.add("    Checksums cover %s of the %s that it had before its migration."
                        .formatted(size(zone.checksumTable().coveredBytes()), size(zone.lengthBytes())));
            }
        }
    }

    private static String state(Member member) {
        if (member.isCurrent()) {
            return "";
        }
        return member.isOut() ? ", out of date" : ", rebuilt as far as " + size(member.rebuiltBytes());
    }

    private void virtualDisk(VirtualDiskRecord disk) {
        if (disk.isArriving() || disk.movedTo() != null) {
            lines.add(
                    disk.isArriving()
                            ? "A copy that a move was making of \"%s\" (%s). It counts only if the original says that it has moved."
                                    .formatted(disk.name(), disk.id())
                            : "What is left of \"%s\" (%s), which has moved to the pool %s."
                                    .formatted(disk.name(), disk.id(), disk.movedTo()));
            return;
        }
        lines.add("Virtual disk \"%s\" (%s): %s%s"
                .formatted(disk.name(), disk.id(), size(disk.sizeBytes()), disk.thin() ? ", thin" : ""));
        ExportNames.in(disk.export())
                .ifPresent(name -> lines.add("  Hosts know it as \"%s\". --json shows its export.".formatted(name)));
        history(disk);
        if (disk.cache() == null) {
            lines.add("  It has no cache.");
            return;
        }
        cache(disk.cache());
        List<DirtyRange> ranges = inspection.dirtyRanges().stream()
                .filter(range -> range.virtualDisk().equals(disk.id()))
                .distinct()
                .toList();
        lines.add(
                ranges.isEmpty()
                        ? "  Nothing is dirty: the hard disks hold all of its data."
                        : "  The SSDs may hold data that the hard disks lack, in these ranges:");
        ranges.stream()
                .limit(MOST_RANGES)
                .forEach(range ->
                        lines.add("    %s from byte %d".formatted(size(range.lengthBytes()), range.offsetBytes())));
        if (ranges.size() > MOST_RANGES) {
            lines.add("    and %d more, which --json lists".formatted(ranges.size() - MOST_RANGES));
        }
    }

    private void history(VirtualDiskRecord disk) {
        if (disk.replica() != null) {
            lines.add("  It is a replica, which hosts cannot change.");
        }
        if (disk.schedule() != null) {
            lines.add("  It has a snapshot schedule, which --json shows.");
        }
        if (disk.history() == null) {
            return;
        }
        if (disk.history().origin() != null) {
            lines.add("  It is a clone" + originOf(disk.history().origin()) + ".");
        }
        for (Format.SnapshotRecord snapshot : SnapshotRecords.of(disk)) {
            lines.add("  Snapshot \"%s\" (%s): %s%s%s%s"
                    .formatted(
                            snapshot.name(),
                            snapshot.kind(),
                            time(snapshot.createdAt()),
                            snapshot.lockedUntil() == null ? "" : ", locked until " + time(snapshot.lockedUntil()),
                            snapshot.hasLoss() ? ", has lost dirty data" : "",
                            snapshot.id().equals(disk.history().rollingBackTo()) ? ", being rolled back to" : ""));
        }
    }

    private String originOf(Format.Origin origin) {
        Catalog pool = inspection.label().role().pool();
        return Stream.ofNullable(pool)
                .flatMap(catalog -> Stream.concat(catalog.virtualDisks().stream(), catalog.retired().stream()))
                .filter(disk -> disk.map() == origin.map() && disk.history() != null)
                .flatMap(disk -> disk.history().snapshots().stream()
                        .filter(snapshot -> snapshot.era() == origin.era())
                        .map(snapshot -> " of " + disk.name() + "@" + snapshot.name()))
                .findFirst()
                .orElse("");
    }

    private static String time(long millis) {
        return Wording.time(Instant.ofEpochMilli(millis));
    }

    private void ssd(SsdLabel ssd) {
        CacheOwner owner = ssd.owner();
        lines.add("It caches the virtual disk \"%s\" (%s).".formatted(owner.name(), owner.virtualDisk()));
        if (owner.adopted() != null) {
            lines.add("  That is an adopted disk of %d bytes, last seen at %s."
                    .formatted(owner.adopted().sizeBytes(), owner.adopted().path()));
        }
        cache(ssd.cache());
        lines.add("  Only the %s tells whether this SSD is still trusted."
                .formatted(owner.adopted() == null ? "label of the pool's disks" : "state file"));
        JournalState journal = inspection.journal();
        if (journal != null) {
            lines.add("Its journal takes %s of %s.".formatted(size(journal.logBytes()), size(journal.ringBytes())));
            lines.add("  Cached: " + size(journal.cachedBytes()));
            lines.add("  Dirty: " + (journal.dirtyBytes() == 0 ? "nothing" : size(journal.dirtyBytes())));
            lines.add(
                    journal.markedBytes() == 0
                            ? "  No region was being written, so its clean entries match the hard disks."
                            : "  %s of the virtual disk was being written; a start drops the clean entries there."
                                    .formatted(size(journal.markedBytes())));
        }
    }

    private void sharedSsd(SharedLabel ssd) {
        SharedRecord cache = ssd.cache();
        lines.add("It gives %s to the %s shared cache \"%s\" (%s), at revision %d."
                .formatted(
                        size(cache.bytesPerSsd()),
                        cache.mirror() ? "mirrored" : "unmirrored",
                        cache.name(),
                        cache.id(),
                        cache.revision()));
        for (UUID member : cache.disks()) {
            lines.add("  SSD " + member + (member.equals(inspection.label().disk()) ? " (this disk)" : ""));
        }
        if (ssd.slices().isEmpty()) {
            lines.add("No virtual disk has space on it.");
        }
        for (int place = 0; place < ssd.slices().size(); place++) {
            SliceRecord slice = ssd.slices().get(place);
            lines.add("Virtual disk \"%s\" (%s) has %s of it."
                    .formatted(
                            slice.name(),
                            slice.virtualDisk(),
                            size(inspection.sliceBytes().get(place))));
            inspection.tenants().stream()
                    .filter(tenant -> tenant.owner().virtualDisk().equals(slice.virtualDisk()))
                    .forEach(tenant -> cache(tenant.cache()));
        }
    }

    private void cache(CacheRecord cache) {
        lines.add("  Cache %s: %s, %s, I/O type %s, revision %d"
                .formatted(
                        cache.id(),
                        cache.settings().writesBack() ? "write-back" : "write-through",
                        cache.settings().mirror() ? "mirrored" : "not mirrored",
                        cache.settings().ioType(),
                        cache.revision()));
        if (cache.settings().share() != null) {
            lines.add(
                    "    It is a share of the shared cache " + cache.settings().sharedCache() + ".");
        }
        for (int group = 0; group < cache.groups().size(); group++) {
            for (SideRecord side : cache.groups().get(group).presentSides()) {
                lines.add("    %sSSD %s: %s%s"
                        .formatted(
                                cache.settings().mirror() ? "Pair " + (group + 1) + ", " : "",
                                side.disk(),
                                side.trusted() ? "trusted" : "stale, and never read again",
                                side.disk().equals(inspection.label().disk()) ? " (this disk)" : ""));
            }
        }
    }
}
