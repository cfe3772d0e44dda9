package io.hotblock.appliance.replication;

import io.hotblock.appliance.peer.Peers;
import io.hotblock.appliance.transfer.Inbound;
import io.hotblock.engine.Outcome;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.web.etag.Conditions;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Checks and carries out the changes that an admin asks for. */
@Component
class ReplicationService {
    private final Replications replications;
    private final Peers peers;
    private final ReplicaMarks replicas;
    private final ObjectLocks locks;
    private final Clock clock;

    private record Key(UUID virtualDisk) {}

    ReplicationService(Replications replications, Peers peers, ReplicaMarks replicas, ObjectLocks locks, Clock clock) {
        this.replications = replications;
        this.peers = peers;
        this.replicas = replicas;
        this.locks = locks;
        this.clock = clock;
    }

    /** What its ETag covers. */
    static List<?> tagged(Replication replication) {
        return List.of(replication.virtualDisk(), replication.since(), replication.settings());
    }

    /** The peer is asked only about a pool that is new, so that the rest can be changed while it is away. */
    void set(VirtualDisk disk, ReplicationSettings settings, Conditions conditions) {
        locks.run(new Key(disk.id()), () -> {
            Optional<ReplicationSettings> old = unchanged(disk, conditions).map(Replication::settings);
            check(disk, settings);
            if (old.filter(was ->
                            was.peer().equals(settings.peer()) && was.pool().equals(settings.pool()))
                    .isEmpty()) {
                requirePool(settings);
            }
            save(disk, settings, true);
        });
    }

    /** A backup may be from before a failover, so what it sets can demote nothing. */
    void restore(VirtualDisk disk, ReplicationSettings settings) {
        locks.run(new Key(disk.id()), () -> {
            check(disk, settings);
            save(disk, settings, false);
        });
    }

    /** The base stays, since the way back needs it. */
    void delete(VirtualDisk disk, Conditions conditions) {
        locks.run(new Key(disk.id()), () -> {
            unchanged(disk, conditions);
            replications.delete(replications.require(disk).virtualDisk());
        });
    }

    private Optional<Replication> unchanged(VirtualDisk disk, Conditions conditions) {
        Optional<Replication> present = replications.find(disk.id());
        conditions.require(
                "The replication", present.map(ReplicationService::tagged).orElse(null));
        return present;
    }

    private void check(VirtualDisk disk, ReplicationSettings settings) {
        settings.keep().checked("keep");
        if (disk.poolId() == null) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST,
                    Outcome.NOT_SUPPORTED.code(),
                    "Replication needs snapshots, and virtual disk \"%s\" has none, since it is in no pool."
                            .formatted(disk.name()));
        }
        replicas.requireOrdinary(disk);
    }

    private void requirePool(ReplicationSettings settings) {
        List<String> pools = peers.clientOf(settings.peer()).greet().pools().stream()
                .map(Inbound.PeerPool::name)
                .toList();
        if (!pools.contains(settings.pool())) {
            throw Refusal.invalid(
                    "pool",
                    "Peer \"%s\" has no pool \"%s\" online. It has %s."
                            .formatted(
                                    settings.peer(),
                                    settings.pool(),
                                    pools.isEmpty() ? "none" : String.join(", ", pools)));
        }
    }

    private void save(VirtualDisk disk, ReplicationSettings settings, boolean mayReverse) {
        peers.whileKept(
                settings.peer(),
                () -> replications.set(new Replication(disk.id(), settings, clock.instant(), mayReverse, null, null)));
    }
}
