package io.hotblock.appliance.replication;

import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.web.etag.ETags;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

@Component
class ReplicationViews {
    private final Replications replications;
    private final Runs runs;
    private final ETags tags;
    private final Clock clock;

    ReplicationViews(Replications replications, Runs runs, ETags tags, Clock clock) {
        this.replications = replications;
        this.runs = runs;
        this.tags = tags;
        this.clock = clock;
    }

    List<ReplicationView> all() {
        return replications.all().entrySet().stream()
                .map(entry -> of(entry.getKey(), entry.getValue()))
                .toList();
    }

    ReplicationView of(VirtualDisk disk) {
        return of(disk, replications.require(disk));
    }

    private ReplicationView of(VirtualDisk disk, Replication replication) {
        Instant now = clock.instant();
        ReplicationSettings settings = replication.settings();
        Replication.Delivered delivered = replication.delivered();
        Replication.LastRun last = replication.lastRun();
        UUID job = runs.jobOf(disk.id()).orElse(null);
        return new ReplicationView(
                disk.name(),
                settings.peer(),
                settings.pool(),
                settings.everyMinutes(),
                settings.bytesPerSecond(),
                settings.keep(),
                job == null ? restingState(replication) : ReplicationView.State.RUNNING,
                job,
                delivered == null ? null : delivered.name(),
                delivered == null ? null : delivered.createdAt(),
                replication.lag(now).toSeconds(),
                last == null ? null : last.started(),
                last == null ? null : last.sentBytes(),
                job == null ? replication.nextRun(now).orElse(null) : null,
                replication.failure(),
                tags.of(ReplicationService.tagged(replication)));
    }

    private static ReplicationView.State restingState(Replication replication) {
        if (replication.failure() != null) {
            return ReplicationView.State.FAILED;
        }
        return replication.delivered() == null ? ReplicationView.State.NEW : ReplicationView.State.IDLE;
    }
}
