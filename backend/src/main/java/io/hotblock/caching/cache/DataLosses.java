package io.hotblock.caching.cache;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;

/** Lists the dirty data that is out of reach, and gives it up on the admin's word. */
@Component
class DataLosses {
    private static final Logger log = LoggerFactory.getLogger(DataLosses.class);

    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final CacheViews views;
    private final Jobs jobs;
    private final ObjectLocks locks;
    private final ETags tags;
    private final ApplicationEventPublisher events;
    private final Snapshots snapshots;

    DataLosses(
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            CacheViews views,
            Jobs jobs,
            ObjectLocks locks,
            ETags tags,
            Snapshots snapshots,
            ApplicationEventPublisher events) {
        this.events = events;
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.views = views;
        this.jobs = jobs;
        this.locks = locks;
        this.tags = tags;
        this.snapshots = snapshots;
    }

    /** Gives the loss an ETag, so that no more is given up than the admin was shown. */
    ResponseEntity<Loss> show(String name) {
        UUID id = virtualDisks.require(name).id();
        Loss loss = lossOf(name);
        return ResponseEntity.ok().eTag(tags.of(List.of(id, loss))).body(loss);
    }

    Job accept(String name, String confirmation, Conditions conditions) {
        UUID id = virtualDisks.require(name).id();
        return locks.call(id, () -> {
            conditions.require("The list of what would be lost", List.of(id, lossOf(name)));
            return submit(name, confirmation);
        });
    }

    private Loss lossOf(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        boolean exact = isExact(requireCache(disk));
        return Loss.of(
                reconciler.requireOpen(disk).loop().control(new Command.LostRanges(disk.id()), Extent[].class),
                exact,
                snapshots.pending(disk));
    }

    private Job submit(String name, String confirmation) {
        VirtualDisk disk = virtualDisks.require(name);
        if (!name.equals(confirmation)) {
            throw Refusal.invalid(
                    "confirm", "Accepting a loss cannot be undone. To confirm it, give the virtual disk's name.");
        }
        // Under its lock, so that a reopening under way is not taken for a virtual disk that is closed.
        locks.run(disk.id(), () -> requireLoss(disk));
        return jobs.submit("accept-loss", name, context -> locks.call(disk.id(), () -> giveUp(disk)));
    }

    private Loss giveUp(VirtualDisk disk) {
        // An SSD that is back since the admin looked saves the data.
        reconciler.reopenNow(disk);
        boolean exact = isExact(requireLoss(disk));
        Snapshots.Pending pending = snapshots.pending(disk);
        events.publishEvent(new CacheEvents.LossAccepting(disk.id()));
        Loss loss = Loss.of(reconciler.change(disk, new Command.AcceptLoss(disk.id()), Extent[].class), exact, pending);
        log.warn(
                "The loss of dirty data on {} is accepted. Older data may be back in {} bytes, at (offset+length): {}",
                disk.name(),
                loss.totalBytes(),
                loss.ranges().stream()
                        .map(range -> range.offsetBytes() + "+" + range.lengthBytes())
                        .collect(Collectors.joining(" ")));
        if (!loss.snapshots().isEmpty() || !loss.clones().isEmpty()) {
            log.warn("That loss also touches the snapshots {} and the clones {}.", loss.snapshots(), loss.clones());
        }
        reconciler.reopenNow(disk);
        try {
            reconciler.requireServing(disk);
        } catch (Refusal refusal) {
            throw Refusal.conflict(refusal.code(), "The loss is accepted, but that was not all. " + refusal.detail())
                    .with("accepted", loss);
        }
        return loss;
    }

    private CacheStatus requireLoss(VirtualDisk disk) {
        CacheStatus cache = requireCache(disk);
        if (!cache.hasLoss()) {
            throw Refusal.conflict(
                    "no-loss",
                    "All data of \"%s\" is within reach, so there is no loss to accept.".formatted(disk.name()));
        }
        if (cache.state() == Health.OFFLINE && cache.disks().stream().anyMatch(DiskStatus::lacksSpace)) {
            throw Refusal.conflict(
                    "no-loss",
                    ("The data of \"%s\" is safe: the file system that holds its SSDs is only full. Make room there, "
                                    + "and it comes online by itself.")
                            .formatted(disk.name()));
        }
        return cache;
    }

    private CacheStatus requireCache(VirtualDisk disk) {
        reconciler.requireOpen(disk);
        return views.status(disk).orElseThrow(() -> CacheService.noCache(disk));
    }

    /** A cache that still runs knows each damaged sub-block. */
    private static boolean isExact(CacheStatus cache) {
        return !cache.hasLoss() || cache.state() != Health.OFFLINE;
    }
}
