package io.hotblock.caching.cache;

import io.hotblock.caching.cache.CachePreview.DiskChoice;
import io.hotblock.caching.cache.CachePreview.Finding;
import io.hotblock.caching.warming.WarmUpEstimates;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.Reply.CachePlan;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Judges a request for a cache without changing or reading any disk. */
@Component
class CachePreviews {
    private static final long SMALLEST_SSD_BYTES = 24L << 20;
    private static final long SMALLEST_SHARED_SSD_BYTES = 36L << 20;

    private final VirtualDisks virtualDisks;
    private final WarmUpEstimates warmUps;
    private final Disks disks;
    private final CachePlanner planner;
    private final CacheRules rules;
    private final CacheViews views;
    private final SsdWarningSource warningSource;

    CachePreviews(
            VirtualDisks virtualDisks,
            WarmUpEstimates warmUps,
            Disks disks,
            CachePlanner planner,
            CacheRules rules,
            CacheViews views,
            SsdWarningSource warningSource) {
        this.virtualDisks = virtualDisks;
        this.warmUps = warmUps;
        this.disks = disks;
        this.planner = planner;
        this.rules = rules;
        this.views = views;
        this.warningSource = warningSource;
    }

    CachePreview of(String name, CacheRequest request) {
        CacheProposal proposal = planner.propose(virtualDisks.require(name), request);
        List<Finding> refusals =
                rules.broken(proposal).stream().map(Finding::of).toList();
        Optional<CachePlan> plan = Optional.ofNullable(proposal.plan());
        long roomGb = rules.roomGb(proposal);
        return new CachePreview(
                refusals.isEmpty(),
                refusals,
                warnings(proposal),
                plan.map(CachePlan::capacityBytes).orElse(null),
                largestSizeBytes(proposal, roomGb),
                CacheLimit.MAX_SSDS,
                CacheLimit.bytes(proposal.countedGb()),
                (CacheLimit.LIMIT_GB - roomGb) * CacheLimit.GB,
                CacheLimit.LIMIT_GB * CacheLimit.GB,
                plan.map(known -> rules.neededMemoryBytes(proposal)).orElse(null),
                rules.availableMemoryBytes(proposal),
                plan.map(known -> warmUps.seconds(proposal.virtualDisk(), known.geometry(), known.capacityBytes(), 0))
                        .orElse(null),
                disks.all().stream().map(disk -> choice(proposal, disk)).toList());
    }

    private Long largestSizeBytes(CacheProposal proposal, long roomGb) {
        if (proposal.largestSizeBytes() == 0) {
            return null;
        }
        long underLimit = CacheLimit.largestSizeBytes(
                roomGb, proposal.ssds().size(), proposal.request().mirrors());
        return planner.largestFitting(
                proposal, Math.min(proposal.largestSizeBytes(), underLimit), rules.mostMemoryBytes(proposal));
    }

    private DiskChoice choice(CacheProposal proposal, Disk disk) {
        Optional<Refusal> bar = rules.obstacle(proposal, disk).or(() -> rules.overwrite(proposal, disk, true));
        long leastBytes = proposal.makesShared() ? SMALLEST_SHARED_SSD_BYTES : SMALLEST_SSD_BYTES;
        if (bar.isEmpty() && disk.sizeBytes() < leastBytes) {
            bar = Optional.of(disk.refusal("disk-too-small", "must have at least %d bytes.".formatted(leastBytes)));
        }
        Optional<Refusal> reason = bar.or(() -> rules.overwrite(proposal, disk, false));
        return new DiskChoice(
                disk.id(),
                bar.isEmpty(),
                bar.isEmpty() && reason.isPresent(),
                reason.map(Finding::of).orElse(null));
    }

    private List<Finding> warnings(CacheProposal proposal) {
        List<Finding> warnings = new ArrayList<>();
        for (Disk ssd : proposal.ssds()) {
            if (proposal.request().wipes() && choice(proposal, ssd).needsWipe()) {
                warnings.add(new Finding("data-wiped", "What is on " + ssd.path() + " will be destroyed.", "wipe"));
            }
        }
        if (proposal.settings().unprotected()) {
            warnings.add(new Finding(
                    "unprotected-write-back",
                    "Without a mirror, an SSD that fails takes with it writes that hosts were told are safe.",
                    "mirror"));
        }
        ssdWarnings(proposal).forEach(found -> warnings.add(new Finding(found.code(), found.detail(), "disks")));
        if (proposal.plan() == null) {
            return warnings;
        }
        emptying(proposal).ifPresent(warnings::add);
        if (!proposal.pins().isEmpty() && emptying(proposal).isPresent()) {
            String detail = "The pinned ranges stay pinned, and their %s is loaded again from the hard disks.";
            warnings.add(new Finding("pins-reloaded", detail.formatted(Wording.size(proposal.pinnedBytes())), null));
        }
        unequal(proposal).ifPresent(warnings::add);
        long dirtyBytes = views.status(proposal.virtualDisk())
                .map(CacheStatus::dirtyBytes)
                .orElse(0L);
        if (dirtyBytes > 0 && drains(proposal)) {
            String detail = "%s of dirty data is written back to the hard disks first.";
            warnings.add(new Finding("drains-first", detail.formatted(Wording.size(dirtyBytes)), null));
        }
        Geometry geometry = proposal.plan().geometry();
        if (geometry.populateOnRead() == 0 && geometry.populateOnWrite() == 0) {
            warnings.add(new Finding("never-populates", "With both thresholds at 0 nothing is cached.", "custom"));
        }
        if (proposal.shared() == null
                && proposal.plan().capacityBytes() > proposal.virtualDisk().sizeBytes()) {
            warnings.add(new Finding(
                    "larger-than-virtual-disk",
                    "The cache is larger than its virtual disk. A smaller size would serve as well.",
                    "sizeBytes"));
        }
        return warnings;
    }

    private static Optional<Finding> unequal(CacheProposal proposal) {
        if (!proposal.makesShared() || proposal.request().sizeBytes() != null) {
            return Optional.empty();
        }
        long smallestBytes = Collections.min(proposal.ssdSizesBytes());
        String detail = "Each SSD of a shared cache gives as much as the smallest, %s. The rest stays unused.";
        // Drives that are sold as one size differ a little.
        return Collections.max(proposal.ssdSizesBytes()) > 1.01 * smallestBytes
                ? Optional.of(new Finding("unequal-ssds", detail.formatted(Wording.size(smallestBytes)), "disks"))
                : Optional.empty();
    }

    private List<SsdWarningSource.Warning> ssdWarnings(CacheProposal proposal) {
        if (proposal.shared() != null) {
            List<Disk> ssds = proposal.shared().disks().stream()
                    .flatMap(id -> disks.find(id).stream())
                    .toList();
            return warningSource.warnings(ssds, proposal.shared().mirror());
        }
        return warningSource.warnings(
                proposal.plan() == null ? proposal.ssds() : planner.paired(proposal),
                proposal.request().mirrors());
    }

    /** Whether the change takes anything from an SSD, exchanges one, or ends write-back. */
    private static boolean drains(CacheProposal proposal) {
        RecordedCache base = proposal.base();
        if (base == null) {
            return false;
        }
        CacheSettings wanted = proposal.settings();
        if (proposal.shared() != null && !proposal.convertsFrom(base)) {
            return !wanted.writesBack()
                    || emptying(proposal).isPresent()
                    || !proposal.broken().isEmpty();
        }
        long capacityBytes = proposal.plan().capacityBytes();
        boolean sharesShrink = wanted.sizeBytes() != null
                && capacityBytes / proposal.ssds().size()
                        < base.capacityBytes() / base.disks().size();
        return !wanted.writesBack()
                || !wanted.mirror().equals(base.settings().mirror())
                || emptying(proposal).isPresent()
                || !proposal.request().ssds().containsAll(base.disks())
                || !proposal.broken().isEmpty()
                || sharesShrink;
    }

    private static Optional<Finding> emptying(CacheProposal proposal) {
        RecordedCache base = proposal.base();
        if (base == null) {
            return Optional.empty();
        }
        CacheRequest request = proposal.request();
        if (proposal.changesType()) {
            return Optional.of(new Finding("cache-emptied", "Changing the I/O type empties the cache.", "ioType"));
        }
        if (proposal.convertsFrom(base)) {
            return Optional.empty();
        }
        if (proposal.makesShared()) {
            return Optional.of(new Finding(
                    "cache-emptied",
                    "Moving to a new shared cache on other SSDs empties the cache.",
                    "newSharedCache"));
        }
        if (proposal.moves()) {
            return Optional.of(new Finding(
                    "cache-emptied",
                    "Moving to other SSDs empties the cache.",
                    proposal.shared() == null ? "disks" : "sharedCache"));
        }
        if (proposal.shared() == null && request.ssds().stream().noneMatch(proposal::hasMember)) {
            return Optional.of(new Finding("cache-emptied", "Replacing all SSDs empties the cache.", "disks"));
        }
        return Optional.empty();
    }
}
