package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCacheReconciler;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.caching.shared.TenantReconciler;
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
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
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
    private final Passes passes;
    private final Disks disks;
    private final DiskFinder finder;
    private final CacheService service;
    private final Jobs jobs;
    private final BackgroundTasks background;
    private final SharedCacheReconciler sharedCaches;
    private final TenantReconciler tenants;
    private final SharedCaches directory;

    SsdRejoin(
            VirtualDisks virtualDisks,
            Disks disks,
            DiskFinder finder,
            CacheService service,
            Jobs jobs,
            BackgroundTasks background,
            SharedCacheReconciler sharedCaches,
            TenantReconciler tenants,
            SharedCaches directory) {
        this.virtualDisks = virtualDisks;
        passes = virtualDisks.newPasses();
        this.disks = disks;
        this.finder = finder;
        this.service = service;
        this.jobs = jobs;
        this.background = background;
        this.sharedCaches = sharedCaches;
        this.tenants = tenants;
        this.directory = directory;
    }

    /** Starts what is needed, and returns at once. */
    public synchronized void reconcile(EngineState engineState) {
        if (!passes.isDue(engineState.revision())) {
            return;
        }
        Set<UUID> wanting = new HashSet<>();
        Map<UUID, List<VirtualDisk>> lagging = new HashMap<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            CacheStatus cache = virtualDisks
                    .status(disk.id(), engineState)
                    .filter(SsdRejoin::canDrain)
                    .map(VirtualDiskStatus::cache)
                    .orElse(null);
            if (cache == null) {
                continue;
            }
            UUID shared = cache.settings().sharedCache();
            if (cache.state() != Health.ONLINE
                    || (shared != null && lags(cache, engineState.sharedCaches().get(shared)))) {
                passes.again();
            }
            if (shared == null) {
                List<UUID> returned = returned(disk, cache);
                if (!returned.isEmpty()) {
                    wanting.add(disk.id());
                    if (!jobs.hasJobs(disk.name()) && takeAttempt(disk.id(), returned)) {
                        background.start(new Rejoin(disk.name()), () -> service.rejoin(disk.name()));
                    }
                }
            } else if (lags(cache, engineState.sharedCaches().get(shared)) && !jobs.hasJobs(disk.name())) {
                lagging.computeIfAbsent(shared, id -> new ArrayList<>()).add(disk);
            }
        }
        lagging.forEach((shared, laggards) -> catchUp(engineState.sharedCaches().get(shared), laggards));
        attempts.keySet().removeIf(id -> !wanting.contains(id) && !lagging.containsKey(id) && !hasJobs(id));
    }

    /** One job serves all tenants of a shared cache, however many they are. */
    private void catchUp(SharedCacheStatus shared, List<VirtualDisk> laggards) {
        String name = directory.nameOf(shared.id());
        List<UUID> parties = Stream.concat(
                        shared.disks().stream()
                                .filter(ssd -> ssd.state() == MemberState.ONLINE)
                                .map(DiskStatus::id),
                        laggards.stream().map(VirtualDisk::id))
                .toList();
        if (!jobs.hasJobsAside(CacheService.REJOIN, name) && takeAttempt(shared.id(), parties)) {
            background.start(
                    new CatchUp(shared.id()),
                    () -> jobs.submitAside(CacheService.REJOIN, name, job -> {
                        tenants.follow(shared.id(), laggards, job);
                        return null;
                    }));
        }
    }

    /** What a job shows while it runs says nothing yet of how it ends. */
    private boolean hasJobs(UUID id) {
        return virtualDisks
                .find(id)
                .map(disk -> jobs.hasJobs(disk.name()))
                .orElseGet(() -> jobs.hasJobsAside(CacheService.REJOIN, directory.nameOf(id)));
    }

    private boolean takeAttempt(UUID owner, List<UUID> parties) {
        long nowNanos = System.nanoTime();
        Attempt last = attempts.get(owner);
        boolean repeats = last != null && last.parties().equals(parties);
        if (repeats && nowNanos - last.atNanos() < last.delayNanos()) {
            return false;
        }
        long delayNanos = repeats ? Math.min(2 * last.delayNanos(), LONGEST_DELAY.toNanos()) : FIRST_DELAY.toNanos();
        attempts.put(owner, new Attempt(parties, nowNanos, delayNanos));
        return true;
    }

    /** Rejoining drains the cache, so it waits while that cannot succeed. */
    private static boolean canDrain(VirtualDiskStatus status) {
        return status.state() == Health.ONLINE
                && status.cache() != null
                && !status.cache().hasLoss();
    }

    private List<UUID> returned(VirtualDisk disk, CacheStatus cache) {
        return cache.disks().stream()
                .filter(ssd ->
                        ssd.state() == MemberState.STALE || ssd.state() == MemberState.MISSING || hasRoomNow(ssd))
                .map(DiskStatus::id)
                .filter(id -> disks.find(id)
                        .filter(ssd -> finder.absence(ssd).isEmpty()
                                && ssd.refusalToOverwrite(disk.id(), false).isEmpty())
                        .isPresent())
                .toList();
    }

    private boolean hasRoomNow(DiskStatus ssd) {
        return ssd.lacksSpace() && disks.find(ssd.id()).filter(finder::hasRoom).isPresent();
    }

    /** Whether a tenant lacks an SSD of its shared cache, has one that it should leave, or is mirrored otherwise. */
    private boolean lags(CacheStatus cache, SharedCacheStatus shared) {
        if (shared == null || shared.state() == Health.OFFLINE || sharedCaches.isChanging(shared.id())) {
            return false;
        }
        Map<UUID, DiskStatus> used = new HashMap<>();
        cache.disks().forEach(ssd -> used.put(ssd.id(), ssd));
        for (DiskStatus offered : shared.disks()) {
            DiskStatus own = used.remove(offered.id());
            boolean lacks = own == null
                    || hasRoomNow(own)
                    || (own.state() != MemberState.ONLINE && own.state() != MemberState.FAILED);
            if (lacks && offered.state() == MemberState.ONLINE) {
                return true;
            }
        }
        return !used.isEmpty() || cache.settings().mirror() != shared.mirror();
    }

    /** {@code parties} are the SSDs, and any tenants, that it was about. */
    private record Attempt(List<UUID> parties, long atNanos, long delayNanos) {}

    private record Rejoin(String virtualDisk) {}

    private record CatchUp(UUID sharedCache) {}
}
