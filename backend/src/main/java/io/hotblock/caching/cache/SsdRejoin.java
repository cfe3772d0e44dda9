package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCacheReconciler;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.SharedCacheStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Has SSDs that were away taken back into their caches. One that failed with errors is left to the admin, or it would
 * fail and rejoin over and over, unless it only lacked space and has that now.
 */
@Component
public class SsdRejoin {
    private static final Duration FIRST_DELAY = Duration.ofSeconds(10);

    /** Each attempt is a job, and failed ones must not crowd the others out of the list. */
    private static final Duration LONGEST_DELAY = Duration.ofHours(1);

    private final Map<UUID, Attempt> attempts = new HashMap<>();
    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final DiskFinder finder;
    private final CacheService service;
    private final Jobs jobs;
    private final BackgroundTasks background;
    private final SharedCacheReconciler sharedCaches;

    SsdRejoin(
            VirtualDisks virtualDisks,
            Disks disks,
            DiskFinder finder,
            CacheService service,
            Jobs jobs,
            BackgroundTasks background,
            SharedCacheReconciler sharedCaches) {
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.finder = finder;
        this.service = service;
        this.jobs = jobs;
        this.background = background;
        this.sharedCaches = sharedCaches;
    }

    /** Starts what is needed, and returns at once. */
    public synchronized void reconcile(EngineState engineState) {
        attempts.keySet().removeIf(id -> virtualDisks.find(id).isEmpty());
        for (VirtualDisk disk : virtualDisks.all()) {
            if (jobs.hasJobs(disk.name())) {
                continue;
            }
            List<UUID> returned = virtualDisks
                    .status(disk.id(), engineState)
                    .map(status -> returned(status, engineState))
                    .orElse(List.of());
            if (returned.isEmpty()) {
                attempts.remove(disk.id());
            } else if (takeAttempt(disk.id(), returned)) {
                background.start(new Rejoin(disk.name()), () -> service.rejoin(disk.name()));
            }
        }
    }

    private boolean takeAttempt(UUID virtualDisk, List<UUID> ssds) {
        long nowNanos = System.nanoTime();
        Attempt last = attempts.get(virtualDisk);
        boolean repeats = last != null && last.ssds().equals(ssds);
        if (repeats && nowNanos - last.atNanos() < last.delayNanos()) {
            return false;
        }
        long delayNanos = repeats ? Math.min(2 * last.delayNanos(), LONGEST_DELAY.toNanos()) : FIRST_DELAY.toNanos();
        attempts.put(virtualDisk, new Attempt(ssds, nowNanos, delayNanos));
        return true;
    }

    /** Rejoining drains the cache, so it waits while that cannot succeed. */
    private List<UUID> returned(VirtualDiskStatus status, EngineState engineState) {
        if (status.state() != Health.ONLINE
                || status.cache() == null
                || status.cache().hasLoss()) {
            return List.of();
        }
        UUID shared = status.cache().settings().sharedCache();
        if (shared != null) {
            return behind(status.cache(), engineState.sharedCaches().get(shared));
        }
        return status.cache().disks().stream()
                .filter(ssd ->
                        ssd.state() == MemberState.STALE || ssd.state() == MemberState.MISSING || hasRoomNow(ssd))
                .map(DiskStatus::id)
                .filter(id -> disks.find(id)
                        .filter(ssd -> finder.absence(ssd).isEmpty()
                                && ssd.refusalToOverwrite(status.id(), false).isEmpty())
                        .isPresent())
                .toList();
    }

    private boolean hasRoomNow(DiskStatus ssd) {
        return ssd.lacksSpace() && disks.find(ssd.id()).filter(finder::hasRoom).isPresent();
    }

    /** The SSDs on which a cache differs from its shared cache: those that it lacks, and those that it should leave. */
    private List<UUID> behind(CacheStatus cache, SharedCacheStatus shared) {
        if (shared == null || shared.state() == Health.OFFLINE || sharedCaches.isChanging(shared.id())) {
            return List.of();
        }
        Map<UUID, MemberState> used = cache.disks().stream()
                .collect(Collectors.toMap(DiskStatus::id, ssd -> hasRoomNow(ssd) ? MemberState.STALE : ssd.state()));
        List<UUID> offered = shared.disks().stream().map(DiskStatus::id).toList();
        Stream<UUID> lacking = offered.stream()
                .filter(id -> shared.stateOf(id) == MemberState.ONLINE)
                .filter(id -> used.get(id) != MemberState.ONLINE && used.get(id) != MemberState.FAILED);
        return Stream.concat(
                        lacking,
                        used.keySet().stream()
                                .filter(id -> !offered.contains(id))
                                .sorted())
                .toList();
    }

    private record Attempt(List<UUID> ssds, long atNanos, long delayNanos) {}

    private record Rejoin(String virtualDisk) {}
}
