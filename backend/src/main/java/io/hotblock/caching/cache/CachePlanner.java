package io.hotblock.caching.cache;

import io.hotblock.caching.shared.ShareCeilings;
import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.Command;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Extent;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.SharedCachePlan;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.VirtualDiskHandle;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Has the engine lay out the cache that a request describes. Reads no disk. */
@Component
public class CachePlanner {
    private static final long MIB = 1 << 20;

    /** The rest of a shared cache may go to its tables, its journals and its reserve. */
    private static final double SURE_SHARE = 0.9;

    /** Of each SSD, besides. */
    private static final long SPARE_BYTES = 12 * MIB;

    private final VirtualDisks virtualDisks;
    private final Disks disks;
    private final CacheAccounting accounting;
    private final IoTypes ioTypes;
    private final LoopPlacement placement;
    private final SharedCaches sharedCaches;
    private final ShareCeilings ceilings;

    CachePlanner(
            VirtualDisks virtualDisks,
            Disks disks,
            CacheAccounting accounting,
            IoTypes ioTypes,
            LoopPlacement placement,
            SharedCaches sharedCaches,
            ShareCeilings ceilings) {
        this.virtualDisks = virtualDisks;
        this.disks = disks;
        this.accounting = accounting;
        this.ioTypes = ioTypes;
        this.placement = placement;
        this.sharedCaches = sharedCaches;
        this.ceilings = ceilings;
    }

    CacheProposal propose(VirtualDisk virtualDisk, CacheRequest request) {
        List<Disk> ssds = disks.named("disks", request.ssds());
        RecordedCache base = accounting.expected(virtualDisk.id());
        request.checkFields();
        SharedCache shared = request.sharedCache() == null
                ? null
                : sharedCaches
                        .find(request.sharedCache())
                        .orElseThrow(() -> Refusal.notFound("shared cache", request.sharedCache())
                                .onField("sharedCache"));
        CacheSettings settings = shared == null ? request.ownSettings() : shared.settingsFor(request);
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
                settings = shared.settingsFor(request);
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
        List<Extent> pins = pins(virtualDisk, base);
        return new CacheProposal(
                virtualDisk,
                request,
                settings,
                ssds,
                shared,
                base,
                broken(base),
                pins,
                plan == null ? 0 : pinnedBytes(virtualDisk, pins, plan.geometry()),
                largestSizeBytes,
                plan,
                outcome,
                flaw);
    }

    public long pinnedBytes(VirtualDisk disk, List<Extent> pins, Geometry geometry) {
        return placement
                .anyLoop()
                .control(new Command.PlanPins(pins, geometry.blockBytes(), disk.sizeBytes()), Long.class);
    }

    /** The proposal's own SSDs, with partners side by side. */
    List<Disk> paired(CacheProposal proposal) {
        EngineLoop loop = virtualDisks
                .attachment(proposal.virtualDisk().id())
                .map(VirtualDiskHandle::loop)
                .orElseGet(placement::anyLoop);
        var sizes = proposal.ssds().stream()
                .map(ssd -> new Command.SsdSize(ssd.id(), ssd.sizeBytes()))
                .toList();
        var command = new Command.PlanPairs(proposal.virtualDisk().id(), proposal.settings(), sizes);
        return disks.named("disks", List.of(loop.control(command, UUID[].class)));
    }

    /** A shared cache that is yet to be made, with a new id. Each SSD counts as the smallest. */
    public SharedCache planShared(String name, List<Disk> ssds, boolean mirror, Long sizeBytes) {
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
                Math.max(countedGb / ssds.size() * CacheLimit.GB, plan.bytesPerSsd()),
                ssds.stream().map(Disk::id).toList(),
                false);
    }

    /** The largest size up to {@code mostBytes} whose index fits in {@code memoryBytes}; 0 if none does. */
    long largestFitting(CacheProposal proposal, long mostBytes, long memoryBytes) {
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

    private boolean fits(CacheProposal proposal, long sizeBytes, long memoryBytes) {
        CacheRequest request = proposal.request();
        VirtualDisk disk = proposal.virtualDisk();
        try {
            if (proposal.makesShared()) {
                SharedCache shared =
                        planShared(request.newSharedCache(), proposal.ssds(), request.mirrors(), sizeBytes);
                return ceilings.of(shared, shared.settingsFor(request), disk.sizeBytes())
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
        var command = new Command.PlanCache(settings, sizesBytes, virtualDisk.sizeBytes(), null);
        try {
            return placement.anyLoop().control(command, CachePlan.class);
        } catch (Refusal refusal) {
            boolean blameDisks = settings.sizeBytes() == null && refusal.code().equals("disk-too-small");
            throw refusal.onField(blameDisks ? "disks" : suspectField);
        }
    }

    /** The most that a tenant may pin, and hold, beside the others' minimum shares and pins. */
    public CachePlan planLargestShare(VirtualDisk tenant, CacheSettings settings) {
        return planShare(tenant, settings.withSize(null));
    }

    /** The own cache that has the SSDs and the mirror of the shared cache that it is about to become. */
    CacheSettings ownBeforeSharing(CacheProposal proposal) {
        CacheSettings own = proposal.settings().withShare(null);
        long evenBytes = plan(proposal.virtualDisk(), own, proposal.ssdSizesBytes(), "disks")
                .largestSizeBytes();
        return own.withSize(proposal.settings()
                .share()
                .mostOf(Math.min(evenBytes, proposal.shared().capacityBytes())));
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

    /** The engine plans shares only of a shared cache that exists. This is what the first is sure to get. */
    private CachePlan planFirstShare(VirtualDisk virtualDisk, CacheSettings settings, SharedCache shared) {
        List<Long> slicesBytes = Collections.nCopies(shared.disks().size(), shared.bytesPerSsd());
        CacheSettings own = settings.withShare(null);
        long sureBytes = (long) (SURE_SHARE * shared.bytesPerSsd() - SPARE_BYTES) / MIB * MIB * shared.groups();
        long ownBytes = plan(virtualDisk, own, slicesBytes, "custom").largestSizeBytes();
        long largestBytes = Math.min(ownBytes, sureBytes);
        if (settings.share().leastBytes() > largestBytes) {
            throw Refusal.conflict(
                            "not-enough-space",
                            "The first share of this shared cache can be at most %d bytes. Lower the minimum share, or give it more space."
                                    .formatted(largestBytes))
                    .onField("minShareBytes");
        }
        return plan(virtualDisk, own.withSize(settings.share().mostOf(largestBytes)), slicesBytes, "maxShareBytes");
    }

    /** A job that is yet to remove the cache takes the pins with it. */
    private List<Extent> pins(VirtualDisk virtualDisk, RecordedCache base) {
        return Optional.ofNullable(base)
                .map(cache -> placement.state().virtualDisks().get(virtualDisk.id()))
                .map(VirtualDiskStatus::cache)
                .map(CacheStatus::pins)
                .orElse(List.of());
    }

    private Set<UUID> broken(RecordedCache cache) {
        if (cache == null) {
            return Set.of();
        }
        EngineState engineState = placement.state();
        return cache.disks().stream()
                .filter(id -> disks.find(id)
                        .filter(ssd -> disks.view(ssd, engineState).state() == DiskState.ONLINE)
                        .isEmpty())
                .collect(Collectors.toSet());
    }
}
