package io.hotblock.caching.cache;

import io.hotblock.caching.license.Licenses;
import io.hotblock.caching.shared.SharedCache;
import io.hotblock.engine.Format.CacheMode;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.storage.virtualdisk.RecordedCache;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** The rules of assignment. A request and its preview are judged by the same code, which waits for nothing. */
@Component
public class CacheRules {
    private final Licenses licenses;
    private final CacheAccounting accounting;
    private final CacheMemory memory;
    private final DiskClaims claims;
    private final VirtualDiskReconciler reconciler;

    CacheRules(
            Licenses licenses,
            CacheAccounting accounting,
            CacheMemory memory,
            DiskClaims claims,
            VirtualDiskReconciler reconciler) {
        this.licenses = licenses;
        this.accounting = accounting;
        this.memory = memory;
        this.claims = claims;
        this.reconciler = reconciler;
    }

    /** Every rule that the proposal breaks. A request is refused with the first. */
    List<Refusal> broken(CacheProposal proposal) {
        return Stream.concat(brokenByCache(proposal).stream(), offline(proposal).stream())
                .toList();
    }

    /** All but the rule that the virtual disk must be online. */
    List<Refusal> brokenByCache(CacheProposal proposal) {
        List<Refusal> refusals = new ArrayList<>();
        busy(proposal.virtualDisk()).ifPresent(refusals::add);
        if (!proposal.joinsShared()) {
            count(proposal.ssds().size()).ifPresent(refusals::add);
        }
        license(proposal).ifPresent(refusals::add);
        for (Disk ssd : proposal.ssds()) {
            obstacle(proposal, ssd).ifPresent(refusals::add);
        }
        Stream.of(
                        name(proposal),
                        limit(proposal),
                        protection(proposal),
                        exclusion(proposal),
                        minimum(proposal).or(() -> Optional.ofNullable(proposal.flaw())),
                        memory(proposal),
                        pins(proposal))
                .forEach(rule -> rule.ifPresent(refusals::add));
        for (Disk ssd : proposal.ssds()) {
            if (obstacle(proposal, ssd).isEmpty()) {
                overwrite(proposal, ssd, proposal.request().wipes()).ifPresent(refusals::add);
            }
        }
        return refusals;
    }

    Optional<Refusal> obstacle(CacheProposal proposal, Disk ssd) {
        if (proposal.makesShared()
                && proposal.broken().contains(ssd.id())
                && proposal.use().equals(ssd.use())) {
            return Optional.of(ssd.refusal("disk-missing", "is not online, so it cannot be shared. Leave it out.")
                    .onField("disks"));
        }
        return claims.obstacle(ssd, proposal.use(), proposal.request().ssds()).map(refusal -> refusal.onField("disks"));
    }

    /** That job takes the virtual disk's claims on SSDs away, so no change can build on them. */
    Optional<Refusal> busy(VirtualDisk disk) {
        String detail = "A shared cache is being made for \"%s\". Wait for that job, or cancel it.";
        return accounting.isMakingSharedCache(disk.id())
                ? Optional.of(Refusal.conflict("busy", detail.formatted(disk.name())))
                : Optional.empty();
    }

    Optional<Refusal> overwrite(CacheProposal proposal, Disk ssd, boolean wipe) {
        return ssd.refusalToOverwrite(proposal.virtualDisk().id(), wipe).map(refusal -> refusal.onField("disks"));
    }

    long roomGb(CacheProposal proposal) {
        return CacheLimit.LIMIT_GB - accounting.countedGb(proposal.virtualDisk().id());
    }

    long availableMemoryBytes(CacheProposal proposal) {
        return Math.max(
                0,
                memory.budgetBytes()
                        - accounting.memoryBytes(proposal.virtualDisk().id()));
    }

    /** Only with a plan. */
    long neededMemoryBytes(CacheProposal proposal) {
        return proposal.makesShared()
                ? proposal.outcome().memoryBytes()
                : accounting.footprint(proposal.virtualDisk().id()).addedBytes(proposal.outcome());
    }

    public static Optional<Refusal> count(int count) {
        if (count == 0) {
            return Optional.of(Refusal.invalid("disks", "A cache needs at least one SSD."));
        }
        if (count <= CacheLimit.MAX_SSDS) {
            return Optional.empty();
        }
        String detail = "A cache can have at most %d SSDs, not %d.".formatted(CacheLimit.MAX_SSDS, count);
        return Optional.of(new Refusal(HttpStatus.BAD_REQUEST, "too-many-ssds", detail).onField("disks"));
    }

    private Optional<Refusal> name(CacheProposal proposal) {
        return Optional.ofNullable(proposal.request().newSharedCache())
                .filter(accounting::hasSharedCache)
                .map(name -> nameTaken(name).onField("newSharedCache"));
    }

    public static Refusal nameTaken(String name) {
        return Refusal.conflict("already-exists", "There is already a shared cache \"" + name + "\".");
    }

    private Optional<Refusal> license(CacheProposal proposal) {
        // Shares only divide what a shared cache has, so no change of bounds enlarges anything.
        boolean keeps = proposal.base() != null
                && !proposal.moves()
                && (proposal.shared() != null || !enlarges(proposal) || repairs(proposal));
        return keeps || licenses.permitsCaching() ? Optional.empty() : Optional.of(licenseRequired());
    }

    public static Refusal licenseRequired() {
        return Refusal.conflict(
                "license-required",
                "Enabling or enlarging a cache needs a valid licence. Start the evaluation, or install a licence.");
    }

    /** Capacity alone would not do: another I/O type needs less metadata on the same space. */
    private boolean enlarges(CacheProposal proposal) {
        RecordedCache base = proposal.base();
        return proposal.plan() != null
                && proposal.plan().capacityBytes() > base.capacityBytes()
                && CacheLimit.usableBytes(
                                proposal.ssdSizesBytes(),
                                proposal.request().sizeBytes(),
                                proposal.request().mirrors())
                        > CacheLimit.usableBytes(
                                accounting.ssdSizesBytes(base),
                                base.settings().sizeBytes(),
                                base.settings().mirror());
    }

    /** Each new SSD takes the place of a broken one. It may be larger: the same model is often not to be had. */
    private static boolean repairs(CacheProposal proposal) {
        List<UUID> wanted = proposal.request().ssds();
        long added = wanted.stream().filter(id -> !proposal.hasMember(id)).count();
        long replaced =
                proposal.broken().stream().filter(id -> !wanted.contains(id)).count();
        return added > 0
                && added <= replaced
                && proposal.request().mirrors() == proposal.base().settings().mirror()
                && Objects.equals(
                        proposal.request().sizeBytes(),
                        proposal.base().settings().sizeBytes());
    }

    private Optional<Refusal> limit(CacheProposal proposal) {
        long roomGb = roomGb(proposal);
        long wantedGb = proposal.countedGb();
        if (proposal.joinsShared()
                || wantedGb <= roomGb
                || (proposal.base() != null && wantedGb <= accounting.countedGbOf(proposal.base()))) {
            return Optional.empty();
        }
        return Optional.of(limitExceeded(wantedGb, roomGb).onField("sizeBytes"));
    }

    public static Refusal limitExceeded(long wantedGb, long roomGb) {
        String detail = "This cache counts as %d bytes, and %d bytes of the system's %d bytes is left. "
                + "Set a smaller size, use fewer SSDs, or shrink another cache.";
        return Refusal.conflict(
                "cache-limit-exceeded",
                detail.formatted(
                        CacheLimit.bytes(wantedGb),
                        CacheLimit.bytes(Math.max(0, roomGb)),
                        CacheLimit.bytes(CacheLimit.LIMIT_GB)));
    }

    /** Unlike the engine, which also knows the pins, this sees the minimums of jobs that have yet to run. */
    private Optional<Refusal> minimum(CacheProposal proposal) {
        SharedCache shared = proposal.shared();
        if (!proposal.joinsShared()) {
            return Optional.empty();
        }
        OptionalLong capacityBytes = accounting.leastCapacityBytes(shared.id());
        if (capacityBytes.isEmpty()) {
            return Optional.of(Refusal.notFound("shared cache", shared.name()).onField("sharedCache"));
        }
        long wantedBytes = proposal.settings().share().leastBytes();
        long othersBytes = wantedBytes == 0
                ? 0
                : accounting.minimumsBytes(shared.id(), proposal.virtualDisk().id());
        if (wantedBytes <= Math.max(0, capacityBytes.getAsLong() - othersBytes)) {
            return Optional.empty();
        }
        String detail =
                "A minimum share of %d bytes cannot be met: shared cache \"%s\" has %d bytes, and the minimums of its "
                        + "other virtual disks take %d bytes. Lower a minimum, or enlarge it.";
        return Optional.of(Refusal.conflict(
                        "not-enough-space",
                        detail.formatted(wantedBytes, shared.name(), capacityBytes.getAsLong(), othersBytes))
                .onField("minShareBytes"));
    }

    private Optional<Refusal> memory(CacheProposal proposal) {
        if (proposal.plan() == null || neededMemoryBytes(proposal) <= mostMemoryBytes(proposal)) {
            return Optional.empty();
        }
        return Optional.of(CacheMemory.shortage(neededMemoryBytes(proposal), availableMemoryBytes(proposal))
                .onField(proposal.joinsShared() ? "maxShareBytes" : "sizeBytes"));
    }

    /** A cache that works may keep what it has, however little is available. */
    long mostMemoryBytes(CacheProposal proposal) {
        RecordedCache base = proposal.base();
        boolean works = base != null && proposal.broken().size() < base.disks().size();
        return Math.max(
                availableMemoryBytes(proposal),
                works ? accounting.footprint(proposal.virtualDisk().id()).addedBytes(base) : 0);
    }

    private static Optional<Refusal> pins(CacheProposal proposal) {
        if (proposal.plan() == null) {
            return Optional.empty();
        }
        long limitBytes = proposal.plan().pinLimitBytes();
        if (proposal.pinnedBytes() <= limitBytes) {
            return Optional.empty();
        }
        boolean capped =
                proposal.shared() != null && proposal.settings().share().maxBytes() != null;
        return Optional.of(CacheLimit.pinsExceeded(proposal.pinnedBytes(), limitBytes)
                .onField(capped ? "maxShareBytes" : "sizeBytes"));
    }

    private Optional<Refusal> protection(CacheProposal proposal) {
        CacheRequest request = proposal.request();
        if (proposal.settings().writesBack() && proposal.virtualDisk().rbd() != null) {
            return refuse(
                    "not-supported",
                    "mode",
                    "A Ceph RBD image is cached write-through only. Dirty data would be on this appliance alone, so "
                            + "an appliance that took the image over, and every snapshot, would lack it.");
        }
        Optional<Refusal> odd = pairing(request.mirrors(), request.ssds().size());
        if (odd.isPresent()) {
            return odd;
        }
        if (proposal.joinsShared()) {
            return shareProtection(
                    request,
                    proposal.shared().name(),
                    accounting.staysMirrored(proposal.shared().id()));
        }
        if (proposal.settings().unprotected() && !Boolean.TRUE.equals(request.acceptUnprotected())) {
            return refuse(
                            "mirror-required",
                            "mirror",
                            "Write-back loses data with a single SSD. Mirror the SSDs, or accept that risk.")
                    .map(refusal -> refusal.hint("Send \"mirror\": true or \"acceptUnprotected\": true."));
        }
        return Optional.empty();
    }

    public static Optional<Refusal> shareProtection(CacheRequest request, String sharedCache, boolean isMirrored) {
        boolean risksData = request.mode() == CacheMode.WRITE_BACK && !Boolean.TRUE.equals(request.acceptUnprotected());
        if (isMirrored || !(request.mirrors() || risksData)) {
            return Optional.empty();
        }
        return refuse(
                        "mirror-required",
                        "sharedCache",
                        "Shared cache \"%s\" is no mirror, so write-back on it loses data with a single SSD. Mirror it, choose a mirrored one, or accept that risk."
                                .formatted(sharedCache))
                .map(refusal -> refusal.hint("Send \"acceptUnprotected\": true, and no \"mirror\"."));
    }

    public static Optional<Refusal> pairing(boolean mirror, int ssds) {
        return mirror && ssds % 2 != 0
                ? refuse("mirror-required", "disks", "A mirror needs an even number of SSDs.")
                : Optional.empty();
    }

    private static Optional<Refusal> exclusion(CacheProposal proposal) {
        VirtualDisk disk = proposal.virtualDisk();
        if (!proposal.settings().writesBack() || disk.adoptedDiskId() == null || disk.exclusive()) {
            return Optional.empty();
        }
        return Optional.of(Refusal.conflict(
                        "exclusive-required",
                        "In write-back an adopted disk lacks the newest data, so nothing else may use it. Declare the virtual disk exclusive first.")
                .onField("mode"));
    }

    private Optional<Refusal> offline(CacheProposal proposal) {
        try {
            reconciler.requireServing(proposal.virtualDisk());
            return Optional.empty();
        } catch (Refusal offline) {
            return Optional.of(offline);
        }
    }

    private static Optional<Refusal> refuse(String code, String field, String detail) {
        return Optional.of(new Refusal(HttpStatus.BAD_REQUEST, code, detail).onField(field));
    }
}
