package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.license.Licenses;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.RecordedCache;
import io.hotblock.virtualdisk.VirtualDisk;
import io.hotblock.virtualdisk.VirtualDiskKeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** The rules of assignment. A request and its preview are judged by the same code, which waits for nothing. */
@Component
class Rules {
    private final Licenses licenses;
    private final Ledger ledger;
    private final CacheMemory memory;
    private final DiskClaims claims;
    private final VirtualDiskKeeper keeper;

    Rules(Licenses licenses, Ledger ledger, CacheMemory memory, DiskClaims claims, VirtualDiskKeeper keeper) {
        this.licenses = licenses;
        this.ledger = ledger;
        this.memory = memory;
        this.claims = claims;
        this.keeper = keeper;
    }

    /** Every rule that the proposal breaks. A request is refused with the first. */
    List<Refusal> broken(Proposal proposal) {
        List<Refusal> refusals = new ArrayList<>();
        count(proposal).ifPresent(refusals::add);
        license(proposal).ifPresent(refusals::add);
        for (Disk ssd : proposal.ssds()) {
            obstacle(proposal, ssd).ifPresent(refusals::add);
        }
        Stream.of(
                        limit(proposal),
                        protection(proposal),
                        exclusion(proposal),
                        Optional.ofNullable(proposal.flaw()),
                        memory(proposal),
                        pins(proposal))
                .forEach(rule -> rule.ifPresent(refusals::add));
        for (Disk ssd : proposal.ssds()) {
            if (obstacle(proposal, ssd).isEmpty()) {
                overwrite(proposal, ssd, proposal.request().wipes()).ifPresent(refusals::add);
            }
        }
        offline(proposal).ifPresent(refusals::add);
        return refusals;
    }

    Optional<Refusal> obstacle(Proposal proposal, Disk ssd) {
        return claims.obstacle(ssd, proposal.use(), proposal.request().ssds()).map(refusal -> refusal.onField("disks"));
    }

    Optional<Refusal> overwrite(Proposal proposal, Disk ssd, boolean wipe) {
        return ssd.refusalToOverwrite(proposal.virtualDisk().id(), wipe).map(refusal -> refusal.onField("disks"));
    }

    long roomGb(Proposal proposal) {
        return CacheLimit.LIMIT_GB - ledger.countedGb(proposal.virtualDisk().id());
    }

    long availableMemoryBytes(Proposal proposal) {
        return Math.max(
                0,
                memory.budgetBytes() - ledger.memoryBytes(proposal.virtualDisk().id()));
    }

    private static Optional<Refusal> count(Proposal proposal) {
        int count = proposal.ssds().size();
        if (count == 0) {
            return Optional.of(Refusal.invalid("disks", "A cache needs at least one SSD."));
        }
        if (count <= CacheLimit.MAX_SSDS) {
            return Optional.empty();
        }
        String detail = "A cache can have at most %d SSDs, not %d.".formatted(CacheLimit.MAX_SSDS, count);
        return Optional.of(new Refusal(HttpStatus.BAD_REQUEST, "too-many-ssds", detail).onField("disks"));
    }

    private Optional<Refusal> license(Proposal proposal) {
        if (licenses.permitsCaching() || (proposal.base() != null && (!enlarges(proposal) || repairs(proposal)))) {
            return Optional.empty();
        }
        return Optional.of(Refusal.conflict(
                "license-required",
                "Enabling or enlarging a cache needs a valid licence. Start the evaluation, or install a licence."));
    }

    /** Capacity alone would not do: another I/O type needs less metadata on the same space. */
    private boolean enlarges(Proposal proposal) {
        RecordedCache base = proposal.base();
        return proposal.plan() != null
                && proposal.plan().capacityBytes() > base.capacityBytes()
                && CacheLimit.usableBytes(
                                proposal.ssdSizesBytes(),
                                proposal.request().sizeBytes(),
                                proposal.request().mirrors())
                        > CacheLimit.usableBytes(
                                ledger.ssdSizesBytes(base),
                                base.settings().sizeBytes(),
                                base.settings().mirror());
    }

    /** Each new SSD takes the place of a broken one. It may be larger: the same model is often not to be had. */
    private static boolean repairs(Proposal proposal) {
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

    private Optional<Refusal> limit(Proposal proposal) {
        long roomGb = roomGb(proposal);
        long wantedGb = proposal.countedGb();
        if (wantedGb <= roomGb || (proposal.base() != null && wantedGb <= ledger.countedGbOf(proposal.base()))) {
            return Optional.empty();
        }
        String detail = "This cache counts as %d GB, and %d GB of the system's %d GB is left. Set a smaller size, "
                + "use fewer SSDs, or shrink another cache.";
        return Optional.of(Refusal.conflict(
                        "cache-limit-exceeded", detail.formatted(wantedGb, Math.max(0, roomGb), CacheLimit.LIMIT_GB))
                .onField("sizeBytes"));
    }

    private Optional<Refusal> memory(Proposal proposal) {
        long availableBytes = availableMemoryBytes(proposal);
        return Optional.ofNullable(proposal.plan())
                .filter(plan -> plan.memoryBytes() > mostMemoryBytes(proposal))
                .map(plan -> CacheMemory.shortage(plan.memoryBytes(), availableBytes));
    }

    /** A cache that works may keep what it has, however little is available. */
    long mostMemoryBytes(Proposal proposal) {
        RecordedCache base = proposal.base();
        boolean works = base != null && proposal.broken().size() < base.disks().size();
        return Math.max(availableMemoryBytes(proposal), works ? base.memoryBytes() : 0);
    }

    private static Optional<Refusal> pins(Proposal proposal) {
        if (proposal.plan() == null || proposal.changesType()) {
            return Optional.empty();
        }
        long limitBytes =
                PinLimit.bytes(proposal.request().settings(), proposal.plan().capacityBytes());
        return proposal.pinnedBytes() <= limitBytes
                ? Optional.empty()
                : Optional.of(
                        PinLimit.exceeded(proposal.pinnedBytes(), limitBytes).onField("sizeBytes"));
    }

    private static Optional<Refusal> protection(Proposal proposal) {
        CacheRequest request = proposal.request();
        if (request.settings().writesBack() && proposal.virtualDisk().rbd() != null) {
            return refuse(
                    "not-supported",
                    "mode",
                    "A Ceph RBD image is cached write-through only. Dirty data would be on this appliance alone, so "
                            + "an appliance that took the image over, and every snapshot, would lack it.");
        }
        if (request.mirrors() && request.ssds().size() % 2 != 0) {
            return refuse("mirror-required", "disks", "A mirror needs an even number of SSDs.");
        }
        if (request.settings().unprotected() && !Boolean.TRUE.equals(request.acceptUnprotected())) {
            return refuse(
                    "mirror-required",
                    "mirror",
                    "Write-back loses data with a single SSD. It needs \"mirror\" or \"acceptUnprotected\".");
        }
        return Optional.empty();
    }

    private static Optional<Refusal> exclusion(Proposal proposal) {
        VirtualDisk disk = proposal.virtualDisk();
        if (!proposal.request().settings().writesBack() || disk.adoptedDiskId() == null || disk.exclusive()) {
            return Optional.empty();
        }
        return Optional.of(Refusal.conflict(
                        "exclusive-required",
                        "In write-back an adopted disk lacks the newest data, so nothing else may use it. Declare the virtual disk exclusive first.")
                .onField("mode"));
    }

    private Optional<Refusal> offline(Proposal proposal) {
        try {
            keeper.requireServing(proposal.virtualDisk());
            return Optional.empty();
        } catch (Refusal offline) {
            return Optional.of(offline);
        }
    }

    private static Optional<Refusal> refuse(String code, String field, String detail) {
        return Optional.of(new Refusal(HttpStatus.BAD_REQUEST, code, detail).onField(field));
    }
}
