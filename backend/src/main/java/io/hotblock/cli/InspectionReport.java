package io.hotblock.cli;

import io.hotblock.client.TerminalText;
import io.hotblock.engine.Inspection;
import io.hotblock.engine.Label;
import io.hotblock.pool.Raid;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;

/** A label and a journal in plain words. */
final class InspectionReport {
    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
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
        Label.Role role = label.role();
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

    private void pool(Label.Catalog pool) {
        lines.add("It belongs to the %s pool \"%s\" (%s), at revision %d."
                .formatted(pool.raid(), pool.name(), pool.id(), pool.revision()));
        for (Label.Member member : pool.members()) {
            lines.add("  Disk %s: %s of data%s%s"
                    .formatted(
                            member.disk(),
                            size(member.dataBytes()),
                            state(member),
                            member.disk().equals(inspection.label().disk()) ? " (this disk)" : ""));
        }
        if (Raid.of(pool.raid()).isRedundant()) {
            lines.add("  Only the highest revision among its disks tells whether this one is still up to date.");
        }
        if (pool.virtualDisks().isEmpty()) {
            lines.add("The pool has no virtual disks.");
        }
        pool.virtualDisks().forEach(this::virtualDisk);
    }

    private static String state(Label.Member member) {
        if (member.isCurrent()) {
            return "";
        }
        return member.isOut() ? ", out of date" : ", rebuilt as far as " + size(member.rebuiltBytes());
    }

    private void virtualDisk(Label.VirtualDisk disk) {
        lines.add("Virtual disk \"%s\" (%s): %s".formatted(disk.name(), disk.id(), size(disk.sizeBytes())));
        if (disk.cache() == null) {
            lines.add("  It has no cache.");
            return;
        }
        cache(disk.cache());
        List<Inspection.DirtyRange> ranges = inspection.dirtyRanges().stream()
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

    private void ssd(Label.Ssd ssd) {
        Label.Owner owner = ssd.owner();
        lines.add("It caches the virtual disk \"%s\" (%s).".formatted(owner.name(), owner.virtualDisk()));
        if (owner.adopted() != null) {
            lines.add("  That is an adopted disk of %d bytes, last seen at %s."
                    .formatted(owner.adopted().sizeBytes(), owner.adopted().path()));
        }
        cache(ssd.cache());
        lines.add("  Only the %s tells whether this SSD is still trusted."
                .formatted(owner.adopted() == null ? "label of the pool's disks" : "state file"));
        Inspection.Journal journal = inspection.journal();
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

    private void sharedSsd(Label.SharedSsd ssd) {
        Label.SharedCache cache = ssd.cache();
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
        for (Label.Slice slice : ssd.slices()) {
            lines.add("Virtual disk \"%s\" (%s) has %s of it."
                    .formatted(
                            slice.name(),
                            slice.virtualDisk(),
                            size(slice.extents().size() * cache.extentBytes())));
            inspection.tenants().stream()
                    .filter(tenant -> tenant.owner().virtualDisk().equals(slice.virtualDisk()))
                    .forEach(tenant -> cache(tenant.cache()));
        }
    }

    private void cache(Label.Cache cache) {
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
            for (Label.Side side : cache.groups().get(group).presentSides()) {
                lines.add("    %sSSD %s: %s%s"
                        .formatted(
                                cache.settings().mirror() ? "Pair " + (group + 1) + ", " : "",
                                side.disk(),
                                side.trusted() ? "trusted" : "stale, and never read again",
                                side.disk().equals(inspection.label().disk()) ? " (this disk)" : ""));
            }
        }
    }

    static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " bytes";
        }
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %s", (double) bytes / (1L << (10 * power)), UNITS.get(power - 1));
    }
}
