package io.hotblock.cache;

import io.hotblock.cache.CacheEvents.CacheChanged;
import io.hotblock.cache.CacheEvents.CacheEnabled;
import io.hotblock.cache.CacheEvents.CacheRemoved;
import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.disk.DiskFinder;
import io.hotblock.disk.DiskUse;
import io.hotblock.disk.Disks;
import io.hotblock.engine.Command;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Extent;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.job.JobContext;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import io.hotblock.virtualdisk.VirtualDiskOpened;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** What cache jobs do. However one ends, the claims on SSDs are then made to agree with the cache that stands. */
@Component
public class CacheWork {
    private static final Logger log = LoggerFactory.getLogger(CacheWork.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Drains drains;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Ledger ledger;
    private final CacheViews views;
    private final Placement placement;
    private final Turns turns;
    private final Chores chores;
    private final ApplicationEventPublisher events;
    private final SharedCacheKeeper sharedCaches;
    private final SharedCacheMaker maker;

    /** Virtual disks that may hold claims that they no longer need. */
    private final Set<UUID> unsettled = ConcurrentHashMap.newKeySet();

    private record Settling(UUID virtualDisk) {}

    CacheWork(
            VirtualDisks virtualDisks,
            VirtualDiskKeeper keeper,
            Drains drains,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            Ledger ledger,
            CacheViews views,
            Placement placement,
            Turns turns,
            Chores chores,
            ApplicationEventPublisher events,
            SharedCacheKeeper sharedCaches,
            SharedCacheMaker maker) {
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.drains = drains;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.ledger = ledger;
        this.views = views;
        this.placement = placement;
        this.turns = turns;
        this.chores = chores;
        this.events = events;
        this.sharedCaches = sharedCaches;
        this.maker = maker;
    }

    /** Frees the SSDs of jobs that never ran. Starts what is needed, and returns at once. */
    public void tend() {
        unsettled.addAll(ledger.sweepCancelled());
        unsettled.stream()
                .filter(id -> !turns.isTaken(id))
                .forEach(id -> chores.retry(new Settling(id), () -> turns.run(id, () -> settle(id))));
    }

    void settleSoon(UUID virtualDisk) {
        unsettled.add(virtualDisk);
    }

    /** SSDs that have failed with errors are tried again only with {@code retriesFailed}. */
    CacheView set(Proposal proposal, boolean retriesFailed, JobContext job) {
        VirtualDisk disk = proposal.virtualDisk();
        CacheRequest request = proposal.request();
        change(disk, () -> {
            RecordedCache before = standing(disk);
            List<Extent> pins = views.status(disk).map(CacheStatus::pins).orElse(List.of());
            try {
                if (proposal.makesShared()) {
                    moveToNewShared(proposal, pins, job);
                } else {
                    if (proposal.joinsShared() && retriesFailed) {
                        sharedCaches.gather(proposal.shared().id());
                    }
                    List<DiskRef> ssds = refs(disk, request.ssds(), retriesFailed);
                    drains.run(disk, new Command.SetCache(disk.id(), proposal.settings(), ssds, request.wipes()), job);
                }
            } catch (RuntimeException failure) {
                undo(proposal, before, pins);
                throw failure;
            }
        });
        return views.of(disk.name());
    }

    Void remove(VirtualDisk disk, JobContext job) {
        change(disk, () -> drains.run(disk, new Command.RemoveCache(disk.id()), job));
        return null;
    }

    CacheView writeBack(VirtualDisk disk, JobContext job) {
        drains.run(disk, new Command.WriteBack(disk.id()), job);
        return views.of(disk.name());
    }

    /** Undoes what a job that a crash cut short had claimed. */
    @EventListener
    void on(VirtualDiskOpened event) {
        settle(event.id());
    }

    /** The old cache works until the move, unless its SSDs are needed. Once it is gone, cancelling is too late. */
    private void moveToNewShared(Proposal proposal, List<Extent> pins, JobContext job) {
        VirtualDisk disk = proposal.virtualDisk();
        keeper.requireServing(disk);
        RecordedCache old = standing(disk);
        var join = new Command.SetCache(disk.id(), proposal.settings(), List.of(), false, pins);
        if (old == null || Collections.disjoint(old.disks(), proposal.request().ssds())) {
            maker.make(proposal);
            drains.run(disk, join, job);
        } else {
            drains.run(disk, new Command.RemoveCache(disk.id()), job);
            maker.make(proposal);
            keeper.change(disk, join);
        }
    }

    /** For what no check can foresee, such as an SSD that fails. A cache that was given up comes back cold. */
    private void undo(Proposal proposal, RecordedCache before, List<Extent> pins) {
        VirtualDisk disk = proposal.virtualDisk();
        try {
            if (proposal.makesShared()) {
                maker.unmake(proposal);
            }
            if (before != null && standing(disk) == null) {
                List<UUID> own = before.sharedCache() == null ? before.disks() : List.of();
                claims.claim("disks", own, proposal.use());
                keeper.change(
                        disk, new Command.SetCache(disk.id(), before.settings(), refs(disk, own, false), false, pins));
            }
        } catch (Refusal refusal) {
            log.warn("The failed change to the cache of {} cannot be undone: {}", disk.name(), refusal.detail());
        }
    }

    private void change(VirtualDisk disk, Runnable steps) {
        try {
            turns.run(disk.id(), () -> {
                RecordedCache before = standing(disk);
                try {
                    steps.run();
                } finally {
                    announce(disk, before, standing(disk));
                }
            });
        } finally {
            ledger.finish(disk.id());
            settleSoon(disk.id());
            turns.run(disk.id(), () -> settle(disk.id()));
        }
    }

    private RecordedCache standing(VirtualDisk disk) {
        return virtualDisks.find(disk.id()).map(VirtualDisk::cache).orElse(null);
    }

    /** A member that is out is looked for again, so that the engine can take it back. */
    private List<DiskRef> refs(VirtualDisk disk, List<UUID> ssds, boolean retriesFailed) {
        Map<UUID, DiskStatus> open = placement.snapshot().disks();
        RecordedCache cache = standing(disk);
        return disks.named("disks", ssds).stream()
                .map(ssd -> {
                    boolean member = cache != null && cache.disks().contains(ssd.id());
                    DiskStatus status = open.get(ssd.id());
                    if (!member || (status != null && status.state() == MemberState.ONLINE)) {
                        return ssd.ref();
                    }
                    var out = new DiskRef(ssd.id(), "", ssd.simulated());
                    boolean failed = status != null && status.state() == MemberState.FAILED && !status.lacksSpace();
                    if (failed && !retriesFailed) {
                        return out;
                    }
                    return finder.locate(ssd.id()).map(Disk::ref).orElse(out);
                })
                .toList();
    }

    private void announce(VirtualDisk disk, RecordedCache before, RecordedCache after) {
        if (Objects.equals(before, after)) {
            return;
        }
        if (before == null) {
            events.publishEvent(new CacheEnabled(disk.id(), disk.name(), after));
        } else if (after == null) {
            events.publishEvent(new CacheRemoved(disk.id(), disk.name()));
        } else {
            events.publishEvent(new CacheChanged(disk.id(), disk.name(), before, after));
        }
    }

    /** The caller has the virtual disk's turn. Only an open one shows which SSDs its label names. */
    private void settle(UUID id) {
        unsettled.remove(id);
        boolean open = virtualDisks.attachment(id).isPresent();
        for (Disk ssd : claims.of(id, DiskUse.Role.CACHE)) {
            if (ledger.needs(id, ssd.id())) {
                continue;
            }
            if (open) {
                claims.unlabel(ssd);
            } else if (finder.locate(ssd.id())
                    .filter(found -> !found.isLabelledFor(id))
                    .isEmpty()) {
                continue;
            }
            ledger.atomically(() -> {
                if (!ledger.needs(id, ssd.id())) {
                    claims.drop(ssd);
                }
                return null;
            });
        }
    }
}
