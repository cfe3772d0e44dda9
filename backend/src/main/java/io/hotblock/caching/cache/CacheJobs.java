package io.hotblock.caching.cache;

import io.hotblock.caching.cache.CacheEvents.CacheChanged;
import io.hotblock.caching.cache.CacheEvents.CacheRemoved;
import io.hotblock.caching.shared.SharedCacheCreation;
import io.hotblock.caching.shared.SharedCacheReconciler;
import io.hotblock.engine.Command;
import io.hotblock.engine.Command.DiskRef;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** What cache jobs do. However one ends, the claims on SSDs are then made to agree with the cache that stands. */
@Component
public class CacheJobs {
    private static final Logger log = LoggerFactory.getLogger(CacheJobs.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Drains drains;
    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final CacheAccounting accounting;
    private final CacheViews views;
    private final LoopPlacement placement;
    private final ObjectLocks locks;
    private final BackgroundTasks background;
    private final ApplicationEventPublisher events;
    private final SharedCacheReconciler sharedCaches;
    private final SharedCacheCreation sharedCreation;
    private final CachePlanner planner;

    /** Virtual disks that may hold claims that they no longer need. */
    private final Set<UUID> unsettled = ConcurrentHashMap.newKeySet();

    private record Settling(UUID virtualDisk) {}

    CacheJobs(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Drains drains,
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            CacheAccounting accounting,
            CacheViews views,
            LoopPlacement placement,
            ObjectLocks locks,
            BackgroundTasks background,
            ApplicationEventPublisher events,
            SharedCacheReconciler sharedCaches,
            SharedCacheCreation sharedCreation,
            CachePlanner planner) {
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.drains = drains;
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.accounting = accounting;
        this.views = views;
        this.placement = placement;
        this.locks = locks;
        this.background = background;
        this.events = events;
        this.sharedCaches = sharedCaches;
        this.sharedCreation = sharedCreation;
        this.planner = planner;
    }

    /** Frees the SSDs of jobs that never ran. Starts what is needed, and returns at once. */
    public void reconcile() {
        unsettled.addAll(accounting.sweepCancelled());
        unsettled.stream()
                .filter(id -> !locks.isTaken(id))
                .forEach(id -> background.retry(new Settling(id), () -> locks.run(id, () -> settle(id))));
    }

    void settleSoon(UUID virtualDisk) {
        unsettled.add(virtualDisk);
    }

    /** SSDs that have failed with errors are tried again only with {@code retriesFailed}. */
    CacheView set(CacheProposal proposal, boolean retriesFailed, JobContext job) {
        VirtualDisk disk = proposal.virtualDisk();
        CacheRequest request = proposal.request();
        change(disk, () -> {
            RecordedCache before = standing(disk);
            List<Extent> pins = views.status(disk).map(CacheStatus::pins).orElse(List.of());
            try {
                if (proposal.convertsFrom(before)) {
                    convert(proposal, before, job);
                } else if (proposal.makesShared()) {
                    moveToNewShared(proposal, job);
                } else {
                    if (proposal.joinsShared() && retriesFailed) {
                        sharedCaches.gather(proposal.shared().id());
                    }
                    List<DiskRef> ssds = refs(disk, request.ssds(), retriesFailed);
                    drains.run(
                            disk,
                            new Command.SetCache(disk.id(), proposal.settings(), ssds, request.wipes(), List.of()),
                            job);
                }
            } catch (RuntimeException failure) {
                undo(proposal, before, pins);
                throw failure;
            }
        });
        return viewOf(disk);
    }

    Void remove(VirtualDisk disk, JobContext job) {
        change(disk, () -> drains.run(disk, new Command.RemoveCache(disk.id()), job));
        return null;
    }

    CacheView writeBack(VirtualDisk disk, JobContext job) {
        drains.run(disk, new Command.WriteBack(disk.id()), job);
        return viewOf(disk);
    }

    /** Undoes what a job that a crash cut short had claimed. */
    @EventListener
    void on(VirtualDiskOpened event) {
        settle(event.id());
    }

    /** The old cache works until the move. */
    private void moveToNewShared(CacheProposal proposal, JobContext job) {
        reconciler.requireServing(proposal.virtualDisk());
        sharedCreation.make(proposal);
        join(proposal, job);
    }

    /** Each step leaves a whole cache that holds what it held, so none needs undoing. */
    private void convert(CacheProposal proposal, RecordedCache own, JobContext job) {
        VirtualDisk disk = proposal.virtualDisk();
        CacheRequest request = proposal.request();
        reconciler.requireServing(disk);
        if (!Set.copyOf(own.disks()).equals(Set.copyOf(request.ssds()))
                || own.settings().mirror() != request.mirrors()) {
            List<DiskRef> ssds = refs(disk, request.ssds(), false);
            drains.run(
                    disk,
                    new Command.SetCache(
                            disk.id(), planner.ownBeforeSharing(proposal), ssds, request.wipes(), List.of()),
                    job);
        }
        if (job.cancelled()) {
            throw new CancellationException();
        }
        sharedCreation.convert(proposal);
        join(proposal, job);
    }

    private void join(CacheProposal proposal, JobContext job) {
        VirtualDisk disk = proposal.virtualDisk();
        drains.run(disk, new Command.SetCache(disk.id(), proposal.settings(), List.of(), false, List.of()), job);
    }

    /** For what no check can foresee, such as an SSD that fails. A cache that was given up comes back cold. */
    private void undo(CacheProposal proposal, RecordedCache before, List<Extent> pins) {
        VirtualDisk disk = proposal.virtualDisk();
        try {
            if (proposal.makesShared() && !proposal.convertsFrom(before)) {
                sharedCreation.unmake(proposal);
            }
            if (before != null && standing(disk) == null) {
                List<UUID> own = before.sharedCache() == null ? before.disks() : List.of();
                claims.claim("disks", own, proposal.use());
                reconciler.change(
                        disk, new Command.SetCache(disk.id(), before.settings(), refs(disk, own, false), false, pins));
            }
        } catch (Refusal refusal) {
            log.warn("The failed change to the cache of {} cannot be undone: {}", disk.name(), refusal.detail());
        }
    }

    private void change(VirtualDisk disk, Runnable steps) {
        try {
            locks.run(disk.id(), () -> {
                RecordedCache before = standing(disk);
                try {
                    steps.run();
                } finally {
                    announce(disk, before, standing(disk));
                }
            });
        } finally {
            accounting.finish(disk.id());
            settleSoon(disk.id());
            locks.run(disk.id(), () -> settle(disk.id()));
        }
    }

    /** It may have been renamed since the job was asked for. */
    private CacheView viewOf(VirtualDisk disk) {
        return views.of(virtualDisks.find(disk.id()).orElse(disk).name());
    }

    private RecordedCache standing(VirtualDisk disk) {
        return virtualDisks.find(disk.id()).map(VirtualDisk::cache).orElse(null);
    }

    /** A member that is out is looked for again, so that the engine can take it back. */
    private List<DiskRef> refs(VirtualDisk disk, List<UUID> ssds, boolean retriesFailed) {
        Map<UUID, DiskStatus> open = placement.state().disks();
        RecordedCache cache = standing(disk);
        return disks.named("disks", ssds).stream()
                .map(ssd -> {
                    boolean member = cache != null && cache.disks().contains(ssd.id());
                    DiskStatus status = open.get(ssd.id());
                    if (!member || (status != null && status.state() == MemberState.ONLINE)) {
                        return ssd.ref();
                    }
                    var out = new DiskRef(ssd.id(), "", ssd.simulated(), false, true);
                    boolean failed = status != null && status.state() == MemberState.FAILED && !status.lacksSpace();
                    if (failed && !retriesFailed) {
                        return out;
                    }
                    return finder.locate(ssd.id()).map(Disk::ref).orElse(out);
                })
                .toList();
    }

    private void announce(VirtualDisk disk, RecordedCache before, RecordedCache after) {
        if (before == null && after != null) {
            events.publishEvent(new CacheEvents.CacheAdded(disk.id()));
        } else if (before != null && !before.equals(after)) {
            events.publishEvent(after == null ? new CacheRemoved(disk.id()) : new CacheChanged(disk.id()));
        }
    }

    /** The caller holds the virtual disk's lock. Only an open one shows which SSDs its label names. */
    private void settle(UUID id) {
        unsettled.remove(id);
        boolean open = virtualDisks.isOpen(id);
        for (Disk ssd : claims.of(id, DiskUse.Role.CACHE)) {
            if (accounting.needs(id, ssd.id())) {
                continue;
            }
            if (open) {
                claims.unlabel(ssd);
            } else if (finder.locate(ssd.id())
                    .filter(found -> !found.isLabelledFor(id))
                    .isEmpty()) {
                continue;
            }
            accounting.atomically(() -> {
                if (!accounting.needs(id, ssd.id())) {
                    claims.drop(ssd);
                }
                return null;
            });
        }
    }
}
