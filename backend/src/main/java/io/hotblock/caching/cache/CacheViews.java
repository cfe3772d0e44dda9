package io.hotblock.caching.cache;

import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.Derived;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Share;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.CacheRequest.CustomIoType;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.ETags;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.IntStream;
import org.springframework.stereotype.Component;

/** Joins the record of a cache with what the engine says of it. */
@Component
public class CacheViews {
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Disks disks;
    private final CacheAccounting accounting;
    private final CacheBudget budget;
    private final LoopPlacement placement;
    private final SharedCaches sharedCaches;
    private final ETags tags;

    CacheViews(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Disks disks,
            CacheAccounting accounting,
            CacheBudget budget,
            LoopPlacement placement,
            SharedCaches sharedCaches,
            ETags tags) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.disks = disks;
        this.accounting = accounting;
        this.budget = budget;
        this.placement = placement;
        this.sharedCaches = sharedCaches;
        this.tags = tags;
    }

    /** What a cache's ETag covers, or null without one. A shared cache's SSDs are no setting of its tenants. */
    static List<?> settings(UUID virtualDisk, RecordedCache cache) {
        if (cache == null) {
            return null;
        }
        List<UUID> ssds = cache.sharedCache() == null ? cache.disks() : List.of();
        return List.of(virtualDisk, cache.settings(), new TreeSet<>(ssds));
    }

    CacheView of(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        RecordedCache cache = disk.cache();
        if (cache == null) {
            throw CacheService.noCache(disk);
        }
        Optional<CacheStatus> status = status(disk);
        CacheSettings settings = cache.settings();
        Optional<Share> share = Optional.ofNullable(settings.share());
        List<DiskStatus> out = status.map(CacheStatus::disks).orElse(List.of()).stream()
                .filter(ssd -> ssd.state() != MemberState.ONLINE)
                .toList();
        return new CacheView(
                settings.ioType(),
                cache.disks(),
                sharedCaches.nameOf(cache.sharedCache()),
                share.map(Share::minBytes).orElse(null),
                share.map(Share::maxBytes).orElse(null),
                CustomIoType.of(settings.custom()),
                settings.mode(),
                settings.mirror(),
                settings.unprotected(),
                settings.sizeBytes(),
                settings.sequentialBypassBytes(),
                Objects.requireNonNullElse(settings.dirtyLimitPercent(), CacheSettings.DEFAULT_DIRTY_LIMIT_PERCENT),
                settings.writeBackBytesPerSecond(),
                settings.wearBudgetBytesPerDay(),
                cache.geometry(),
                status.map(CacheStatus::state).orElse(Health.OFFLINE),
                status.isEmpty()
                        ? "Its virtual disk is offline. " + reconciler.whyClosed(disk)
                        : error(disk, status.get(), out),
                status.map(CacheStatus::activeMode).orElse(settings.mode()),
                status.map(CacheStatus::loadingProgress).orElse(null),
                cache.dirtyBytes(status),
                status.map(CacheStatus::dirtyLimitBytes).orElse(0L),
                status.map(CacheStatus::wearBudget).orElse(null),
                status.map(CacheStatus::hasLoss).orElse(false),
                status.map(CacheStatus::groups).orElseGet(() -> groups(cache)),
                out.stream().map(DiskStatus::id).toList(),
                out.stream().filter(DiskStatus::lacksSpace).map(DiskStatus::id).toList(),
                cache.presentCapacityBytes(status),
                sharedCaches
                        .find(cache.sharedCache())
                        .map(shared -> settings.share().mostOf(shared.capacityBytes()))
                        .orElse(cache.capacityBytes()),
                status.map(known -> Derived.Extent.totalBytes(known.pins())).orElse(0L),
                accounting.countedGbOf(cache) * CacheLimit.GB,
                cache.memoryBytes(),
                tags.of(settings(disk.id(), cache)));
    }

    /** Empty unless the virtual disk is open and has a cache. */
    public Optional<CacheStatus> status(VirtualDisk disk) {
        return virtualDisks.status(disk.id(), placement.stateOf(disk.id())).map(VirtualDiskStatus::cache);
    }

    /** The engine lists SSDs group by group. */
    private static List<List<UUID>> groups(RecordedCache cache) {
        int width = cache.settings().mirror() ? 2 : 1;
        return IntStream.range(0, cache.disks().size() / width)
                .mapToObj(group -> cache.disks().subList(group * width, (group + 1) * width))
                .toList();
    }

    private String error(VirtualDisk disk, CacheStatus status, List<DiskStatus> out) {
        if (status.error() != null) {
            return status.error();
        }
        return out.isEmpty() ? null : budget.whyUnloaded(disk).orElseGet(() -> why(out.get(0)));
    }

    /** The engine knows no path for an SSD that it was not given. */
    private String why(DiskStatus ssd) {
        return disks.find(ssd.id())
                .filter(disk -> ssd.state() == MemberState.MISSING)
                .map(disk -> "The SSD " + disk.path() + " was missing when the cache was loaded.")
                .orElse(ssd.error());
    }
}
