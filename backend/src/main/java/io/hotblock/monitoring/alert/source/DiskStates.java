package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.DiskState;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.DiskView;
import java.util.Optional;

/** Failed and missing disks. */
final class DiskStates {
    private DiskStates() {}

    static Optional<Finding> of(DiskView disk) {
        if (disk.state() == DiskState.ONLINE) {
            return Optional.empty();
        }
        DiskUse use = disk.usedBy();
        boolean missing = disk.state() == DiskState.MISSING;
        return Optional.of(new Finding(
                missing ? "disk-missing" : "disk-failed",
                use == null || use.isSpare() || use.role() == DiskUse.Role.QUALIFICATION
                        ? Severity.WARNING
                        : Severity.CRITICAL,
                Subject.disk(disk.id(), disk.path()),
                Sentences.join(name(disk) + (missing ? " is missing." : " has failed."), disk.error()),
                Sentences.join(
                        missing ? "Put it back, or check its cable and its power. If it is gone for good:" : null,
                        replacing(use))));
    }

    static Optional<Finding> ofClearing(DiskView disk) {
        return Optional.ofNullable(disk.clearing())
                .filter(clearing -> clearing.error() != null)
                .map(clearing -> new Finding(
                        "ssd-not-cleared",
                        Severity.WARNING,
                        Subject.disk(disk.id(), disk.path()),
                        Sentences.join(
                                "The SSD %s has left its cache, but still holds hosts' data.".formatted(disk.path()),
                                clearing.error()),
                        "It is cleared as soon as it works. If it never will, destroy it, and unregister it."));
    }

    /** Begins a sentence. */
    static String name(DiskView disk) {
        DiskUse use = disk.usedBy();
        if (use == null) {
            return "The unused disk " + disk.path();
        }
        return switch (use.role()) {
            case POOL -> "The disk %s of pool \"%s\"".formatted(disk.path(), use.name());
            case SPARE -> "The spare %s of pool \"%s\"".formatted(disk.path(), use.name());
            case GLOBAL_SPARE -> "The spare %s for any pool".formatted(disk.path());
            case CACHE -> "The SSD %s in the cache of \"%s\"".formatted(disk.path(), use.name());
            case SHARED_CACHE -> "The SSD %s of shared cache \"%s\"".formatted(disk.path(), use.name());
            case ADOPTED -> "The disk %s, adopted as \"%s\",".formatted(disk.path(), use.name());
            case QUALIFICATION -> "The disk %s, in a qualification run,".formatted(disk.path());
        };
    }

    private static String replacing(DiskUse use) {
        if (use == null) {
            return "Unregister it.";
        }
        return switch (use.role()) {
            case POOL -> "Replace it in the pool, and then unregister it.";
            case SPARE -> "Give the pool another spare, and unregister this one.";
            case GLOBAL_SPARE -> "Name another spare in its place, and unregister this one.";
            case CACHE, SHARED_CACHE -> "Select another SSD for the cache in its place, and then unregister it.";
            case ADOPTED ->
                "Confirm a copy of it as the virtual disk's disk, or delete that and restore its data from a backup.";
            case QUALIFICATION -> "Cancel the run, and unregister it.";
        };
    }
}
