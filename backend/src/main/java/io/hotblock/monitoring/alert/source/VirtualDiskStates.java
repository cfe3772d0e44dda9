package io.hotblock.monitoring.alert.source;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCacheHealth.Condition;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.storage.virtualdisk.VirtualDiskView;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Virtual disks that are offline, and caches that lack SSDs or have lost data. */
final class VirtualDiskStates {
    private static final String MEND_SSDS = "Put a missing SSD back, and select another in place of a failed one.";

    private static final String MAKE_ROOM = "Make room in that file system. The cache then recovers by itself.";
    private static final String OLDER_COPY = "Put the current disk back in place of the older copy.";
    private static final String DATA_IS_SAFE = "No data is lost.";

    private VirtualDiskStates() {}

    /** For a virtual disk whose cache has stopped, since it cannot reach its dirty data. */
    static Finding stranded(VirtualDiskView disk, CacheStatus cache) {
        String cause = "its dirty data is on SSDs that are out of reach.";
        String remedy = "Put them back. If they are gone for good, accept the loss of the dirty data.";
        if (cache.disks().stream().anyMatch(DiskStatus::lacksSpace)) {
            cause = "the file system that holds its SSDs is full. Its data is safe.";
            remedy = MAKE_ROOM;
        } else if (cache.disks().stream().anyMatch(VirtualDiskStates::isOutOfStep)) {
            cause = "its cache and its hard disks are from different times. " + Sentences.join(outOfStep(cache));
            remedy = OLDER_COPY + " If that is gone for good, accept the loss of the dirty data.";
        }
        return new Finding(
                "virtual-disk-offline",
                Severity.CRITICAL,
                Subject.of(Subject.Type.VIRTUAL_DISK, disk.id(), disk.name()),
                "Virtual disk \"%s\" is offline: %s".formatted(disk.name(), cause),
                remedy);
    }

    static Finding offline(VirtualDiskView disk) {
        Subject subject = Subject.of(Subject.Type.VIRTUAL_DISK, disk.id(), disk.name());
        String message = Sentences.join("Virtual disk \"%s\" is offline.".formatted(disk.name()), disk.error());
        if (disk.rbd() != null && disk.rbd().lockLost()) {
            return new Finding(
                    "rbd-lock-lost",
                    Severity.CRITICAL,
                    subject,
                    message,
                    "Make sure that no other client uses the image, and then take its lock again.");
        }
        String remedy = "Mend its pool or its disk. It then opens by itself.";
        if (disk.needsDiskConfirmation()) {
            remedy = "Put the right disk back. If the disk that is there is the right one, confirm it.";
        } else if (disk.rbd() != null) {
            remedy = "Check that the Ceph cluster can be reached and has the image. It then opens by itself.";
        }
        return new Finding("virtual-disk-offline", Severity.CRITICAL, subject, message, remedy);
    }

    /** For a virtual disk that serves. */
    static List<Finding> ofCache(VirtualDiskView disk, CacheStatus cache, Function<UUID, String> diskNames) {
        Subject subject = Subject.of(Subject.Type.CACHE, disk.id(), disk.name());
        List<Finding> found = new ArrayList<>();
        if (cache.hasLoss()) {
            found.add(new Finding(
                    "dirty-data-damaged",
                    Severity.CRITICAL,
                    subject,
                    "Some dirty data in the cache of \"%s\" is damaged, and reading it fails.".formatted(disk.name()),
                    "Overwrite it from a backup, or accept its loss and check the host's file system."));
        }
        List<DiskStatus> out =
                cache.disks().stream().filter(ssd -> ssd.state().isOut()).toList();
        boolean offline = cache.state() == Health.OFFLINE;
        if (offline || !out.isEmpty()) {
            boolean lostMirror =
                    cache.settings().writesBack() && cache.settings().mirror() && !offline;
            boolean lacksSpace = out.stream().anyMatch(DiskStatus::lacksSpace);
            String names = out.stream().map(ssd -> diskNames.apply(ssd.id())).collect(Collectors.joining(", "));
            found.add(new Finding(
                    "cache-degraded",
                    lostMirror && cache.dirtyBytes() > 0 ? Severity.CRITICAL : Severity.WARNING,
                    subject,
                    Sentences.join(
                            "The cache of \"%s\" is %s.".formatted(disk.name(), offline ? "offline" : "degraded"),
                            out.isEmpty() ? cache.error() : "It lacks %s.".formatted(names),
                            lacksSpace ? "The file system that holds its SSDs is full." : outOfStep(cache),
                            cache.hasLoss() ? null : DATA_IS_SAFE,
                            lostMirror
                                    ? "It runs write-through until it is repaired."
                                    : "The virtual disk serves on, with fewer hits.",
                            lostMirror && cache.dirtyBytes() > 0
                                    ? "Dirty data has only one copy until it is written back."
                                    : null),
                    remedyFor(out)));
        }
        return found;
    }

    private static String remedyFor(List<DiskStatus> out) {
        if (out.isEmpty()) {
            return "If it stays so, remove the cache and set it again.";
        }
        if (out.stream().anyMatch(DiskStatus::lacksSpace)) {
            return MAKE_ROOM;
        }
        return out.stream().anyMatch(VirtualDiskStates::isOutOfStep)
                ? "Make sure that the right disks are in place. Setting the cache again then takes the SSD back, empty."
                : MEND_SSDS;
    }

    /** The SSD, or the record that the hard disks have of it, is an older copy. */
    private static boolean isOutOfStep(DiskStatus ssd) {
        return "damaged-metadata".equals(ssd.errorCode());
    }

    private static String outOfStep(CacheStatus cache) {
        return cache.disks().stream()
                .filter(VirtualDiskStates::isOutOfStep)
                .map(DiskStatus::error)
                .findFirst()
                .orElse(null);
    }

    static Optional<Finding> ofShared(SharedCache cache, Condition now) {
        if (now.state() == Health.ONLINE) {
            return Optional.empty();
        }
        boolean offline = now.state() == Health.OFFLINE;
        return Optional.of(new Finding(
                "shared-cache-degraded",
                offline ? Severity.CRITICAL : Severity.WARNING,
                Subject.of(Subject.Type.SHARED_CACHE, cache.id(), cache.name()),
                Sentences.join(
                        "Shared cache \"%s\" is %s.".formatted(cache.name(), offline ? "offline" : "degraded"),
                        now.error()),
                now.lacksSpace() ? MAKE_ROOM : MEND_SSDS));
    }
}
