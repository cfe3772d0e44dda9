package io.hotblock.appliance.replica;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.storage.snapshot.Snapshots;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.web.etag.ETags;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

@Component
public class ReplicaViews {
    private final Replicas replicas;
    private final ETags tags;
    private final Clock clock;

    ReplicaViews(Replicas replicas, ETags tags, Clock clock) {
        this.replicas = replicas;
        this.tags = tags;
        this.clock = clock;
    }

    public List<ReplicaView> all() {
        return replicas.all().stream().flatMap(disk -> of(disk).stream()).toList();
    }

    Optional<ReplicaView> of(VirtualDisk disk) {
        List<SnapshotStatus> all = replicas.snapshotsInReach(disk);
        Optional<SnapshotStatus> newest = Snapshots.newestWhole(all);
        Optional<Instant> createdAt = newest.map(snapshot -> Instant.ofEpochMilli(snapshot.createdAt()));
        return replicas.of(disk)
                .map(replica -> new ReplicaView(
                        disk.name(),
                        replica.sourceName(),
                        replica.sourceAddress(),
                        replica.token(),
                        replica.keep(),
                        replica.everyMinutes(),
                        newest.map(SnapshotStatus::name).orElse(null),
                        createdAt.orElse(null),
                        createdAt
                                .map(time -> Math.max(
                                        0,
                                        Duration.between(time, clock.instant()).toSeconds()))
                                .orElse(null),
                        replica.unfinished(all)
                                .map(progress -> (double) progress.position().offsetBytes() / progress.sizeBytes())
                                .orElse(null),
                        tags.of(Arrays.asList(disk.id(), replica.source(), replica.keep()))));
    }
}
