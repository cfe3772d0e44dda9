package io.hotblock.appliance.replica;

import io.hotblock.access.audit.AuditLog;
import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Chunk;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.appliance.transfer.Lineage;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.SnapshotKind;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Answers inquiries, and gets a replica ready for a transfer. An offer is checked whole before its first step. */
@Component
class Offers {
    private static final int MAX_REPLICAS = 256;
    private static final Duration CLOCK_TOLERANCE = Duration.ofHours(1);

    private final Replicas replicas;
    private final ReplicaMatcher matcher;
    private final Transfers transfers;
    private final Promotions promotions;
    private final AuditLog audit;
    private final Clock clock;

    Offers(
            Replicas replicas,
            ReplicaMatcher matcher,
            Transfers transfers,
            Promotions promotions,
            AuditLog audit,
            Clock clock) {
        this.replicas = replicas;
        this.matcher = matcher;
        this.transfers = transfers;
        this.promotions = promotions;
        this.audit = audit;
        this.clock = clock;
    }

    Inbound.Standing inquire(Inbound.Source source, InboundCaller caller) {
        return matcher.candidateFor(source)
                .map(disk -> matcher.check(disk, source, caller))
                .map(match -> new Inbound.Standing(
                        match.base(),
                        !match.snapshots().isEmpty(),
                        match.unfinished()
                                .map(Replica.Progress::step)
                                .filter(step ->
                                        step.base() == null || match.common().contains(step.base()))
                                .orElse(null)))
                .orElseGet(() -> {
                    matcher.requireNoneUnseen(source);
                    return new Inbound.Standing(null, false, null);
                });
    }

    Inbound.Accepted accept(Inbound.Offer offer, InboundCaller caller) {
        offer.keep().checked("keep");
        if (offer.source().sizeBytes() % Chunk.SECTOR_BYTES != 0
                || !Lineage.wasTakenOf(offer.step().snapshot(), offer.source().id())) {
            throw Refusal.invalid("step", "That is no snapshot of this source.");
        }
        UUID id = matcher.candidateFor(offer.source())
                .orElseGet(() -> create(offer, caller))
                .id();
        return replicas.change(id, disk -> {
            ReplicaMatcher.Match match = matcher.check(disk, offer.source(), caller);
            checkStep(offer, match.snapshots(), match.common(), caller);
            if (match.replica() == null) {
                promotions.demoteNow(disk);
                audit.note(
                        "Make a virtual disk a replica",
                        "Virtual disk \"%s\", for %s.".formatted(disk.name(), caller.describe()));
            }
            boolean resumes = match.unfinished()
                    .filter(old -> old.step().equals(offer.step())
                            && old.sizeBytes() == offer.source().sizeBytes())
                    .isPresent();
            if (!resumes) {
                transfers.end(id);
                replicas.reset(disk, offer.step().base(), progress -> {});
            }
            return replicas.betweenLosses(id, () -> {
                ReplicaMatcher.Match present = matcher.check(disk, offer.source(), caller);
                checkStep(offer, present.snapshots(), present.common(), caller);
                replicas.requireNoNewLoss(id);
                Replica replica = replicas.require(disk).claimedBy(offer, caller);
                replicas.save(disk, resumes ? replica : replica.with(startOf(offer)));
                return transfers.open(disk, offer);
            });
        });
    }

    private VirtualDisk create(Inbound.Offer offer, InboundCaller caller) {
        checkStep(offer, List.of(), List.of(), caller);
        if (replicas.all().size() >= MAX_REPLICAS) {
            throw Refusal.conflict("too-many-replicas", "There can be %d replicas here.".formatted(MAX_REPLICAS));
        }
        VirtualDisk disk = replicas.create(
                offer, Replica.UNCLAIMED.claimedBy(offer, caller).with(startOf(offer)));
        audit.note(
                "Make a replica",
                "Virtual disk \"%s\" in pool \"%s\", for %s.".formatted(disk.name(), offer.pool(), caller.describe()));
        return disk;
    }

    private void checkStep(Inbound.Offer offer, List<SnapshotStatus> all, List<UUID> common, InboundCaller caller) {
        Inbound.Step step = offer.step();
        if (all.stream().anyMatch(snapshot -> snapshot.id().equals(step.snapshot()))) {
            throw Refusal.conflict(Inbound.TRANSFER_ENDED, "The replica has that snapshot already.");
        } else if (step.base() != null && !common.contains(step.base())) {
            throw Refusal.conflict(
                    Inbound.TRANSFER_ENDED, "The replica does not have the snapshot that this run builds on.");
        }
        // With forged times, a few snapshots could displace the daily, weekly and monthly ones.
        long earliest = Math.min(latestMillis(all), clock.millis());
        long toleranceMillis = CLOCK_TOLERANCE.toMillis();
        if (!caller.isAdmin()
                && (offer.createdAt() > clock.millis() + toleranceMillis
                        || offer.createdAt() < earliest - toleranceMillis)) {
            throw Refusal.conflict(
                    "clock-skew",
                    "The snapshot's time is over an hour ahead, or over an hour before the last one's. Set both clocks.");
        }
    }

    static long latestMillis(List<SnapshotStatus> all) {
        return all.stream()
                .filter(SnapshotKind.REPLICATION::took)
                .mapToLong(SnapshotStatus::createdAt)
                .max()
                .orElse(0);
    }

    private static Replica.Progress startOf(Inbound.Offer offer) {
        long sizeBytes = offer.source().sizeBytes();
        return new Replica.Progress(offer.step(), sizeBytes, Chunk.start(offer.step(), sizeBytes));
    }
}
