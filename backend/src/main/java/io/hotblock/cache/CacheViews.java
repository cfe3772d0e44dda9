package io.hotblock.cache;

import io.hotblock.cache.CacheRequest.CustomIoType;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.Health;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Joins the record of a cache with what the engine says of it. */
@Component
class CacheViews {
    private final VirtualDisks virtualDisks;
    private final Ledger ledger;
    private final CacheBudget budget;
    private final Placement placement;

    CacheViews(VirtualDisks virtualDisks, Ledger ledger, CacheBudget budget, Placement placement) {
        this.virtualDisks = virtualDisks;
        this.ledger = ledger;
        this.budget = budget;
        this.placement = placement;
    }

    CacheView of(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        RecordedCache cache = disk.cache();
        if (cache == null) {
            throw CacheAdmin.noCache(disk);
        }
        Optional<CacheStatus> status = Optional.ofNullable(
                        placement.snapshot().virtualDisks().get(disk.id()))
                .map(VirtualDiskStatus::cache);
        List<DiskStatus> out = status.map(CacheStatus::disks).orElse(List.of()).stream()
                .filter(ssd -> ssd.state() != DiskState.ONLINE)
                .toList();
        return new CacheView(
                cache.settings().ioType(),
                cache.disks(),
                CustomIoType.of(cache.settings().custom()),
                CacheMode.WRITE_THROUGH,
                false,
                cache.settings().sizeBytes(),
                cache.settings().sequentialBypassBytes(),
                cache.geometry(),
                status.map(CacheStatus::state).orElse(Health.OFFLINE),
                status.isEmpty() ? "Its virtual disk is offline." : error(disk, out),
                out.stream().map(DiskStatus::id).toList(),
                cache.capacityBytes(),
                ledger.countedGbOf(cache) * CacheLimit.GB,
                cache.memoryBytes());
    }

    private String error(VirtualDisk disk, List<DiskStatus> out) {
        return out.isEmpty() ? null : budget.whyUnloaded(disk).orElse(out.get(0).error());
    }
}
