package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.Disks;
import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Command;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.Extent;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.Ceilings;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Has the engine lay out the cache that a request describes. Reads no disk. */
@Component
class Planner {
    private static final long MIB = 1 << 20;

    private final Disks disks;
    private final Ledger ledger;
    private final IoTypes ioTypes;
    private final Placement placement;
    private final SharedCaches sharedCaches;
    private final Ceilings ceilings;

    Planner(
            Disks disks,
            Ledger ledger,
            IoTypes ioTypes,
            Placement placement,
            SharedCaches sharedCaches,
            Ceilings ceilings) {
        this.disks = disks;
        this.ledger = ledger;
        this.ioTypes = ioTypes;
        this.placement = placement;
        this.sharedCaches = sharedCaches;
        this.ceilings = ceilings;
    }

    Proposal propose(VirtualDisk virtualDisk, CacheRequest request) {
        List<Disk> ssds = disks.named("disks", request.ssds());
        RecordedCache base = ledger.expected(virtualDisk.id());
        request.checkFields();
        SharedCache shared = request.sharedCache() == null
                ? null
                : sharedCaches
                        .find(request.sharedCache())
                        .orElseThrow(() -> Refusal.notFound("shared cache", request.sharedCache())
                                .onField("sharedCache"));
        CacheSettings settings = request.settings(shared);
        long largestSizeBytes = 0;
        CachePlan plan = null;
        RecordedCache outcome = null;
        Refusal flaw = null;
        try {
            ioTypes.check(settings);
            boolean pairsUp = !settings.mirror() || ssds.size() % 2 == 0;
            if (shared != null) {
                CachePlan share = planShare(virtualDisk, settings);
                outcome = RecordedCache.planned(
                        settings, shared.disks(), ceilings.of(shared, settings, virtualDisk.sizeBytes()));
                plan = share;
            } else if (!ssds.isEmpty() && ssds.size() <= CacheLimit.MAX_SSDS && pairsUp) {
                CacheSettings whole = settings.withSize(null);
                CachePlan largest = plan(virtualDisk, whole, ssds, settings.custom() == null ? "disks" : "custom");
                largestSizeBytes = largest.largestSizeBytes();
                plan = settings.sizeBytes() == null ? largest : plan(virtualDisk, settings, ssds, "sizeBytes");
                outcome = RecordedCache.planned(settings, request.ssds(), plan);
            }
        } catch (Refusal refusal) {
            flaw = refusal;
        }
        return new Proposal(
                virtualDisk,
                request,
                settings,
                ssds,
                shared,
                base,
                broken(base),
                pinnedBytes(virtualDisk, base),
                largestSizeBytes,
                plan,
                outcome,
                flaw);
    }

    /** The largest size up to {@code mostBytes} whose index fits in {@code memoryBytes}; 0 if none does. */
    long largestFitting(Proposal proposal, long mostBytes, long memoryBytes) {
        if (fits(proposal, mostBytes, memoryBytes)) {
            return mostBytes;
        }
        long fittingMib = 0;
        long tooManyMib = mostBytes / MIB + 1;
        while (tooManyMib - fittingMib > 1) {
            long middleMib = (fittingMib + tooManyMib) / 2;
            if (fits(proposal, middleMib * MIB, memoryBytes)) {
                fittingMib = middleMib;
            } else {
                tooManyMib = middleMib;
            }
        }
        return fittingMib * MIB;
    }

    private boolean fits(Proposal proposal, long sizeBytes, long memoryBytes) {
        CacheSettings settings = proposal.settings().withSize(sizeBytes);
        try {
            return plan(proposal.virtualDisk(), settings, proposal.ssds(), "sizeBytes")
                            .memoryBytes()
                    <= memoryBytes;
        } catch (Refusal tooSmall) {
            return false;
        }
    }

    private CachePlan plan(VirtualDisk virtualDisk, CacheSettings settings, List<Disk> ssds, String suspectField) {
        var command = new Command.PlanCache(
                settings, ssds.stream().map(Disk::sizeBytes).toList(), virtualDisk.sizeBytes());
        try {
            return placement.anyLoop().control(command, CachePlan.class);
        } catch (Refusal refusal) {
            boolean blameDisks = settings.sizeBytes() == null && refusal.code().equals("disk-too-small");
            throw refusal.onField(blameDisks ? "disks" : suspectField);
        }
    }

    private CachePlan planShare(VirtualDisk virtualDisk, CacheSettings settings) {
        var command = new Command.PlanCache(settings, List.of(), virtualDisk.sizeBytes(), virtualDisk.id());
        try {
            return placement.anyLoop().control(command, CachePlan.class);
        } catch (Refusal refusal) {
            boolean invalid = refusal.code().equals(Outcome.INVALID_REQUEST.code());
            boolean full = refusal.code().equals(Outcome.NOT_ENOUGH_SPACE.code());
            if (invalid) {
                throw refusal.onField(settings.custom() == null ? "maxShareBytes" : "custom");
            }
            throw refusal.onField(full && settings.share().minBytes() != null ? "minShareBytes" : "sharedCache");
        }
    }

    /** A job that is yet to remove the cache, or to change its type, takes the pins with it. */
    private long pinnedBytes(VirtualDisk virtualDisk, RecordedCache base) {
        return Optional.ofNullable(placement.snapshot().virtualDisks().get(virtualDisk.id()))
                .map(VirtualDiskStatus::cache)
                .filter(cache -> base != null && base.hasType(cache.settings().ioType(), cache.geometry()))
                .map(cache -> Extent.totalBytes(cache.pins()))
                .orElse(0L);
    }

    private Set<UUID> broken(RecordedCache cache) {
        if (cache == null) {
            return Set.of();
        }
        Snapshot snapshot = placement.snapshot();
        return cache.disks().stream()
                .filter(id -> disks.find(id)
                        .filter(ssd -> disks.view(ssd, snapshot).state() == DiskState.ONLINE)
                        .isEmpty())
                .collect(Collectors.toSet());
    }
}
