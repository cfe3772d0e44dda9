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
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.job.JobContext;
import io.hotblock.sharedcache.SharedCacheKeeper;
import io.hotblock.upkeep.Chores;
import io.hotblock.upkeep.Turns;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskOpened;
import io.hotblock.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** What cache jobs do. However one ends, the claims on SSDs are then made to agree with the cache that stands. */
@Component
public class CacheWork {
    private final VirtualDisks virtualDisks;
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

    /** Virtual disks that may hold claims that they no longer need. */
    private final Set<UUID> unsettled = ConcurrentHashMap.newKeySet();

    private record Settling(UUID virtualDisk) {}

    CacheWork(
            VirtualDisks virtualDisks,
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
            SharedCacheKeeper sharedCaches) {
        this.virtualDisks = virtualDisks;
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
        change(disk, job, () -> {
            if (proposal.shared() != null && retriesFailed) {
                sharedCaches.gather(proposal.shared().id());
            }
            return new Command.SetCache(
                    disk.id(), proposal.settings(), refs(disk, request, retriesFailed), request.wipes());
        });
        return views.of(disk.name());
    }

    Void remove(VirtualDisk disk, JobContext job) {
        change(disk, job, () -> new Command.RemoveCache(disk.id()));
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

    private void change(VirtualDisk disk, JobContext job, Supplier<Command> command) {
        try {
            turns.run(disk.id(), () -> {
                RecordedCache before = standing(disk);
                try {
                    drains.run(disk, command.get(), job);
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
    private List<DiskRef> refs(VirtualDisk disk, CacheRequest request, boolean retriesFailed) {
        Map<UUID, DiskStatus> open = placement.snapshot().disks();
        RecordedCache cache = standing(disk);
        return disks.named("disks", request.ssds()).stream()
                .map(ssd -> {
                    boolean member = cache != null && cache.disks().contains(ssd.id());
                    DiskStatus status = open.get(ssd.id());
                    if (!member || (status != null && status.state() == MemberState.ONLINE)) {
                        return ssd.ref();
                    }
                    var out = new DiskRef(ssd.id(), "", ssd.simulated());
                    if (!retriesFailed && status != null && status.state() == MemberState.FAILED) {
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
