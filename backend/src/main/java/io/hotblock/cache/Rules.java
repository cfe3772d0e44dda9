package io.hotblock.cache;

import io.hotblock.disk.Disk;
import io.hotblock.disk.DiskClaims;
import io.hotblock.license.Licenses;
import io.hotblock.problem.Refusal;
import io.hotblock.virtualdisk.RecordedCache;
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
                        protection(proposal.request()),
                        Optional.ofNullable(proposal.flaw()),
                        memory(proposal))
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
                && givenBytes(proposal.request().sizeBytes(), proposal.ssdSizesBytes())
                        > givenBytes(base.settings().sizeBytes(), ledger.ssdSizesBytes(base));
    }

    private static long givenBytes(Long sizeBytes, List<Long> ssdSizesBytes) {
        return sizeBytes != null
                ? sizeBytes
                : ssdSizesBytes.stream().mapToLong(Long::longValue).sum();
    }

    /** Each new SSD takes the place of a broken one. It may be larger: the same model is often not to be had. */
    private static boolean repairs(Proposal proposal) {
        List<UUID> wanted = proposal.request().ssds();
        long added = wanted.stream().filter(id -> !proposal.hasMember(id)).count();
        long replaced =
                proposal.broken().stream().filter(id -> !wanted.contains(id)).count();
        return added > 0
                && added <= replaced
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
                .filter(plan -> plan.memoryBytes() > availableBytes)
                .filter(plan -> !shrinksWorkingCache(proposal))
                .map(plan -> CacheMemory.shortage(plan.memoryBytes(), availableBytes));
    }

    private static boolean shrinksWorkingCache(Proposal proposal) {
        RecordedCache base = proposal.base();
        return base != null
                && proposal.broken().size() < base.disks().size()
                && proposal.plan().memoryBytes() <= base.memoryBytes();
    }

    private static Optional<Refusal> protection(CacheRequest request) {
        boolean writeBack = request.mode() == CacheMode.WRITE_BACK;
        if (request.mirrors() && request.ssds().size() % 2 != 0) {
            return refuse("mirror-required", "disks", "A mirror needs an even number of SSDs.");
        }
        if (writeBack && !request.mirrors() && !Boolean.TRUE.equals(request.acceptUnprotected())) {
            return refuse(
                    "mirror-required",
                    "mirror",
                    "Write-back loses data with a single SSD. It needs \"mirror\" or \"acceptUnprotected\".");
        }
        if (writeBack) {
            return refuse("not-supported", "mode", "Caches can only be write-through.");
        }
        if (request.mirrors()) {
            return refuse("not-supported", "mirror", "Caches cannot be mirrored. Write-through needs no mirror.");
        }
        return Optional.empty();
    }

    private Optional<Refusal> offline(Proposal proposal) {
        try {
            keeper.requireOpen(proposal.virtualDisk());
            return Optional.empty();
        } catch (Refusal offline) {
            return Optional.of(offline);
        }
    }

    private static Optional<Refusal> refuse(String code, String field, String detail) {
        return Optional.of(new Refusal(HttpStatus.BAD_REQUEST, code, detail).onField(field));
    }
}
