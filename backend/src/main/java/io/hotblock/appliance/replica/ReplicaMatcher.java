package io.hotblock.appliance.replica;

import io.hotblock.access.user.InboundCaller;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.appliance.transfer.Lineage;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Finds the one virtual disk that a source may write to, and refuses it all others. It changes nothing. */
@Component
class ReplicaMatcher {
    private final VirtualDisks virtualDisks;
    private final Replicas replicas;
    private final Snapshots snapshots;

    /**
     * @param replica null for the source's own former source, which is still writable
     * @param snapshots all that it has
     * @param common those that the source has too, from the oldest
     */
    record Match(VirtualDisk disk, @Nullable Replica replica, List<SnapshotStatus> snapshots, List<UUID> common) {
        @Nullable
        UUID base() {
            return common.isEmpty() ? null : common.get(common.size() - 1);
        }

        Optional<Replica.Progress> unfinished() {
            return Optional.ofNullable(replica).flatMap(known -> known.unfinished(snapshots));
        }
    }

    ReplicaMatcher(VirtualDisks virtualDisks, Replicas replicas, Snapshots snapshots) {
        this.virtualDisks = virtualDisks;
        this.replicas = replicas;
        this.snapshots = snapshots;
    }

    /** Either side may have been renamed, so the name counts last. Empty if a replica is yet to be made. */
    Optional<VirtualDisk> candidateFor(Inbound.Source source) {
        if (virtualDisks.find(source.id()).isPresent()) {
            throw Refusal.conflict(Inbound.NAME_TAKEN, "This is the very appliance that has the source.");
        }
        return replicas.all().stream()
                .filter(disk -> replicas.of(disk)
                        .filter(each -> source.id().equals(each.source()))
                        .isPresent())
                .findFirst()
                .or(() -> virtualDisks.all().stream()
                        .filter(disk ->
                                !common(replicas.snapshotsInReach(disk), source).isEmpty())
                        .findFirst())
                .or(() -> virtualDisks.holderOf(source.name()));
    }

    /** A source that has run before may have a renamed replica among the virtual disks that cannot be looked at. */
    void requireNoneUnseen(Inbound.Source source) {
        if (!source.snapshots().isEmpty()
                && virtualDisks.all().stream()
                        .anyMatch(disk -> disk.poolId() != null && !virtualDisks.isOpen(disk.id()))) {
            throw Refusal.conflict(
                    Outcome.OFFLINE.code(), "Some virtual disks are offline here, and one of them may be the replica.");
        }
    }

    Match check(VirtualDisk disk, Inbound.Source source, InboundCaller caller) {
        if (!virtualDisks.isOpen(disk.id())) {
            throw Refusal.conflict(
                    Outcome.OFFLINE.code(), "Virtual disk \"%s\" is offline here.".formatted(disk.name()));
        }
        List<SnapshotStatus> all = snapshots.of(disk);
        var match = new Match(disk, replicas.of(disk).orElse(null), all, common(all, source));
        Replica replica = match.replica();
        boolean isRelated = (replica != null && replica.source() != null)
                ? replica.source().equals(source.id())
                : match.base() != null;
        if (!isRelated) {
            throw Refusal.conflict(
                    Inbound.NAME_TAKEN,
                    ("There is a virtual disk \"%s\" here that is no replica of this source, or has no snapshot in common "
                                    + "with it. Rename or delete one of the two.")
                            .formatted(source.name()));
        } else if (replica == null) {
            checkWayBack(match, source, caller);
        } else if (!replica.admits(caller)) {
            throw Refusal.conflict(
                    "other-token",
                    "Replica \"%s\" belongs to a token of another name. Use that, or have an admin here demote it again."
                            .formatted(disk.name()));
        }
        if (disk.sizeBytes() > source.sizeBytes()) {
            throw Refusal.conflict(
                    Inbound.LARGER,
                    "Virtual disk \"%s\" is larger here, and cannot shrink. Grow the source to at least %d bytes."
                            .formatted(disk.name(), disk.sizeBytes()));
        }
        return match;
    }

    /** Only the side that got the newest common snapshot, and was promoted since, can turn the other into a replica. */
    private static void checkWayBack(Match match, Inbound.Source source, InboundCaller caller) {
        String name = match.disk().name();
        if (!source.mayReverse()
                || !Lineage.wasTakenOf(match.base(), match.disk().id())) {
            throw Refusal.conflict(
                    Inbound.PROMOTED,
                    ("Virtual disk \"%s\" was promoted here, so it takes no more runs. Replicate from it to the old primary, "
                                    + "or demote it here to go on as before.")
                            .formatted(name));
        } else if (!caller.isAdmin()) {
            throw Refusal.conflict(
                    Inbound.DEMOTION_REQUIRED,
                    "Virtual disk \"%s\" is writable here, and a replication token cannot change that. Demote it here first."
                            .formatted(name));
        }
    }

    private static List<UUID> common(List<SnapshotStatus> own, Inbound.Source source) {
        return own.stream()
                .filter(Lineage::canBeBase)
                .map(SnapshotStatus::id)
                .filter(source.snapshots()::contains)
                .toList();
    }
}
