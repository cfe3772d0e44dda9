package io.hotblock.storage.snapshot;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.ETags;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Builds the views of snapshots. Their space is measured only while somebody looks. */
@Component
class SnapshotViews {
    private static final Logger log = LoggerFactory.getLogger(SnapshotViews.class);

    /** Longer than a measurement takes, unless a disk hangs. */
    private static final Duration MEASURE_PATIENCE = Duration.ofMillis(500);

    private final Snapshots snapshots;
    private final VirtualDisks virtualDisks;
    private final BackgroundTasks background;
    private final ETags tags;

    private record Measuring(UUID pool) {}

    SnapshotViews(Snapshots snapshots, VirtualDisks virtualDisks, BackgroundTasks background, ETags tags) {
        this.snapshots = snapshots;
        this.virtualDisks = virtualDisks;
        this.background = background;
        this.tags = tags;
    }

    List<SnapshotView> all(VirtualDisk disk, boolean measure) {
        if (measure && !snapshots.of(disk).isEmpty()) {
            measure(disk);
        }
        return snapshots.of(disk).stream().map(snapshot -> view(disk, snapshot)).toList();
    }

    SnapshotView of(VirtualDisk disk, String name) {
        return view(disk, snapshots.require(disk, name));
    }

    /** One runs at a time in each pool, however many watch. */
    private void measure(VirtualDisk disk) {
        var ended = new CompletableFuture<Void>();
        boolean started = background.start(new Measuring(disk.poolId()), () -> {
            try {
                snapshots.measure(disk);
            } catch (Refusal refusal) {
                log.debug("The snapshots of {} cannot be measured now: {}", disk.name(), refusal.detail());
            } finally {
                ended.complete(null);
            }
        });
        if (started) {
            ended.completeOnTimeout(null, MEASURE_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    private SnapshotView view(VirtualDisk disk, SnapshotStatus snapshot) {
        boolean locked = snapshots.isLocked(snapshot);
        return new SnapshotView(
                snapshot.id(),
                snapshot.name(),
                disk.name(),
                snapshot.kind(),
                Instant.ofEpochMilli(snapshot.createdAt()),
                snapshot.sizeBytes(),
                snapshot.uniqueBytes(),
                locked,
                locked ? Instant.ofEpochMilli(snapshot.lockedUntil()) : null,
                snapshot.isPending(),
                snapshot.hasLoss(),
                snapshot.clones().stream()
                        .flatMap(id -> virtualDisks.find(id).stream())
                        .map(VirtualDisk::name)
                        .sorted()
                        .toList(),
                tags.of(settings(disk, snapshot)));
    }

    /** What a snapshot's ETag covers. */
    static List<?> settings(VirtualDisk disk, SnapshotStatus snapshot) {
        return List.of(disk.id(), snapshot.id(), String.valueOf(snapshot.lockedUntil()));
    }
}
