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
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.SharedCachePlan;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Snapshot;
import io.hotblock.problem.Refusal;
import io.hotblock.sharedcache.Ceilings;
import io.hotblock.sharedcache.SharedCache;
import io.hotblock.sharedcache.SharedCaches;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import java.util.Collections;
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
            boolean fitToPlan = !ssds.isEmpty() && ssds.size() <= CacheLimit.MAX_SSDS && pairsUp;
            if (shared != null) {
                CachePlan share = planShare(virtualDisk, settings);
                outcome = RecordedCache.planned(
                        settings, shared.disks(), ceilings.of(shared, settings, virtualDisk.sizeBytes()));
                plan = share;
            } else if (fitToPlan && request.newSharedCache() != null) {
                String name = request.newSharedCache();
                largestSizeBytes =
                        planShared(name, ssds, request.mirrors(), null).capacityBytes();
                shared = planShared(name, ssds, request.mirrors(), request.sizeBytes());
                settings = request.settings(shared);
                CachePlan share = planFirstShare(virtualDisk, settings, shared);
                outcome = RecordedCache.planned(
                        settings, shared.disks(), ceilings.of(shared, settings, virtualDisk.sizeBytes()));
                plan = share;
            } else if (fitToPlan) {
                List<Long> sizes = ssds.stream().map(Disk::sizeBytes).toList();
                CacheSettings whole = settings.withSize(null);
                CachePlan largest = plan(virtualDisk, whole, sizes, settings.custom() == null ? "disks" : "custom");
                largestSizeBytes = largest.largestSizeBytes();
                plan = settings.sizeBytes() == null ? largest : plan(virtualDisk, settings, sizes, "sizeBytes");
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
                pins(virtualDisk, base),
                largestSizeBytes,
                plan,
                outcome,
                flaw);
    }

    /** A shared cache that is yet to be made, with a new id. Each SSD counts as the smallest. */
    SharedCache planShared(String name, List<Disk> ssds, boolean mirror, Long sizeBytes) {
        List<Long> sizesBytes = ssds.stream().map(Disk::sizeBytes).toList();
        SharedCachePlan plan;
        try {
            plan = placement
                    .anyLoop()
                    .control(new Command.PlanSharedCache(sizesBytes, mirror, sizeBytes), SharedCachePlan.class);
        } catch (Refusal refusal) {
            throw refusal.onField(sizeBytes == null ? "disks" : "sizeBytes");
        }
        long countedGb =
                CacheLimit.countedGb(Collections.nCopies(ssds.size(), Collections.min(sizesBytes)), sizeBytes, mirror);
        return new SharedCache(
                UUID.randomUUID(),
                name,
                mirror,
                sizeBytes,
                plan.bytesPerSsd(),
                countedGb / ssds.size() * CacheLimit.GB,
                ssds.stream().map(Disk::id).toList());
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
        CacheRequest request = proposal.request();
        VirtualDisk disk = proposal.virtualDisk();
        try {
            if (proposal.makesShared()) {
                SharedCache shared =
                        planShared(request.newSharedCache(), proposal.ssds(), request.mirrors(), sizeBytes);
                return ceilings.of(shared, request.settings(shared), disk.sizeBytes())
                                .memoryBytes()
                        <= memoryBytes;
            }
            CacheSettings settings = proposal.settings().withSize(sizeBytes);
            return plan(disk, settings, proposal.ssdSizesBytes(), "sizeBytes").memoryBytes() <= memoryBytes;
        } catch (Refusal tooSmall) {
            return false;
        }
    }

    private CachePlan plan(
            VirtualDisk virtualDisk, CacheSettings settings, List<Long> sizesBytes, String suspectField) {
        var command = new Command.PlanCache(settings, sizesBytes, virtualDisk.sizeBytes());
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

    /** Alone in a shared cache, a virtual disk can have what a cache of its own would on that space. */
    private CachePlan planFirstShare(VirtualDisk virtualDisk, CacheSettings settings, SharedCache shared) {
        List<Long> slicesBytes = Collections.nCopies(shared.disks().size(), shared.bytesPerSsd());
        CacheSettings own = settings.withShare(null);
        long largestBytes = plan(virtualDisk, own, slicesBytes, "custom").largestSizeBytes();
        if (settings.share().leastBytes() > largestBytes) {
            throw Refusal.conflict(
                            "not-enough-space",
                            "A share of this shared cache can be at most %d bytes. Lower the minimum share, or give it more space."
                                    .formatted(largestBytes))
                    .onField("minShareBytes");
        }
        return plan(virtualDisk, own.withSize(settings.share().mostOf(largestBytes)), slicesBytes, "maxShareBytes");
    }

    /** A job that is yet to remove the cache takes the pins with it. */
    private List<Extent> pins(VirtualDisk virtualDisk, RecordedCache base) {
        return Optional.ofNullable(placement.snapshot().virtualDisks().get(virtualDisk.id()))
                .map(VirtualDiskStatus::cache)
                .filter(cache -> base != null)
                .map(CacheStatus::pins)
                .orElse(List.of());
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
