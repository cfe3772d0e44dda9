package io.hotblock.appliance.replication;

import io.hotblock.appliance.replica.ReplicaView;
import io.hotblock.appliance.replica.ReplicaViews;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Runs that fail, and replicas that fall behind. Each side watches by itself, since the other may be what has failed. */
@Component
class ReplicationAlerts implements AlertSource {
    /** On top of two intervals, for the run itself. */
    private static final Duration GRACE = Duration.ofMinutes(15);

    private final VirtualDisks virtualDisks;
    private final ReplicationViews replications;
    private final ReplicaViews replicas;

    ReplicationAlerts(VirtualDisks virtualDisks, ReplicationViews replications, ReplicaViews replicas) {
        this.virtualDisks = virtualDisks;
        this.replications = replications;
        this.replicas = replicas;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        for (ReplicationView sent : replications.all()) {
            String name = sent.virtualDisk();
            if (sent.error() != null) {
                findings.addAll(warning(
                        "replication-failed",
                        name,
                        "The replication of virtual disk \"%s\" failed. %s"
                                .formatted(name, sent.error().detail()),
                        "Remove the cause. The next run goes on where this one broke off."));
            }
            if (isBehind(sent.lagSeconds(), sent.everyMinutes())) {
                findings.addAll(
                        warning(
                                "replication-behind",
                                name,
                                "The replica of virtual disk \"%s\" on peer \"%s\" has %s."
                                        .formatted(name, sent.peer(), newest(sent.snapshotCreatedAt())),
                                "See whether its runs fail or are too slow. If they are slow, raise their rate or their interval."));
            }
        }
        for (ReplicaView replica : replicas.all()) {
            if (isBehind(replica.lagSeconds(), replica.everyMinutes())) {
                findings.addAll(warning(
                        "replica-behind",
                        replica.virtualDisk(),
                        "Replica \"%s\" has %s.".formatted(replica.virtualDisk(), newest(replica.snapshotCreatedAt())),
                        "Check its source at %s. If that is lost, promote the replica. If it has ceased to send for good, demote it."
                                .formatted(replica.sourceAddress())));
            }
        }
        return findings;
    }

    private static boolean isBehind(@Nullable Long lagSeconds, @Nullable Integer everyMinutes) {
        return lagSeconds != null
                && everyMinutes != null
                && lagSeconds
                        > Duration.ofMinutes(2L * everyMinutes).plus(GRACE).toSeconds();
    }

    private static String newest(@Nullable Instant time) {
        return time == null ? "no whole snapshot yet" : "no snapshot since " + Wording.time(time);
    }

    private List<Finding> warning(String kind, String name, String message, String remedy) {
        return virtualDisks.find(name).stream()
                .map(disk -> new Finding(
                        kind,
                        Severity.WARNING,
                        Subject.of(Subject.Type.VIRTUAL_DISK, disk.id(), name),
                        message,
                        remedy))
                .toList();
    }
}
