package io.hotblock.alert.source;

import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.engine.Health;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCacheHealth.Condition;
import io.hotblock.virtualdisk.VirtualDiskView;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Virtual disks that are offline, and caches that lack SSDs or have lost data. */
final class VirtualDiskStates {
    private static final String MEND_SSDS = "Put a missing SSD back, and select another in place of a failed one.";

    private VirtualDiskStates() {}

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
        if (disk.cache() != null && disk.cache().hasLoss()) {
            message = "Virtual disk \"%s\" is offline: its dirty data is on SSDs that are out of reach."
                    .formatted(disk.name());
            remedy = "Put them back. If they are gone for good, accept the loss of the dirty data.";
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
            String names = out.stream().map(ssd -> diskNames.apply(ssd.id())).collect(Collectors.joining(", "));
            found.add(new Finding(
                    "cache-degraded",
                    lostMirror && cache.dirtyBytes() > 0 ? Severity.CRITICAL : Severity.WARNING,
                    subject,
                    Sentences.join(
                            "The cache of \"%s\" is %s.".formatted(disk.name(), offline ? "offline" : "degraded"),
                            out.isEmpty() ? cache.error() : "It lacks %s.".formatted(names),
                            lostMirror
                                    ? "It runs write-through until it is repaired."
                                    : "The virtual disk serves on, with fewer hits.",
                            lostMirror && cache.dirtyBytes() > 0
                                    ? "Dirty data has only one copy until it is written back."
                                    : null),
                    out.isEmpty() ? "If it stays so, remove the cache and set it again." : MEND_SSDS));
        }
        return found;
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
                MEND_SSDS));
    }
}
