package io.hotblock.monitoring.health;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.RawDisk;
import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.monitoring.health.SurfaceScan.UnreadableRange;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Drive;
import io.hotblock.storage.disk.Drives;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Runs surface scans. The disk is opened for reading only, so one that is in use can be scanned. */
@Component
class SurfaceScans {
    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Disks disks;
    private final Drives drives;
    private final DiskFinder finder;
    private final LoopPlacement placement;
    private final Jobs jobs;
    private final DiskTestLock testLock;
    private final TestResults results;
    private final Clock clock;
    private final Map<UUID, SurfaceScan> running = new ConcurrentHashMap<>();

    SurfaceScans(
            Disks disks,
            Drives drives,
            DiskFinder finder,
            LoopPlacement placement,
            Jobs jobs,
            DiskTestLock testLock,
            TestResults results,
            Clock clock) {
        this.disks = disks;
        this.drives = drives;
        this.finder = finder;
        this.placement = placement;
        this.jobs = jobs;
        this.testLock = testLock;
        this.results = results;
        this.clock = clock;
    }

    Job start(UUID id, boolean quick) {
        // One that has failed is the most worth scanning.
        boolean missing = finder.stateOf(id) == DiskState.MISSING;
        Disk disk = disks.require(id);
        if (missing) {
            throw disk.refusal("disk-missing", "is missing.");
        }
        return testLock.start(
                disk, () -> jobs.submitAlone("surface-scan", disk.path(), job -> new Run(disk, quick, job).scan()));
    }

    /** The one that runs, or else the last. */
    Optional<SurfaceScan> of(UUID id) {
        return Optional.ofNullable(running.get(id)).or(() -> results.scan(id));
    }

    /** To the disk, and to the other partitions of its drive. */
    private long requestsNear(Disk disk) {
        Optional<String> drive = drives.of(disk).map(Drive::path);
        Map<UUID, DiskActivity> activity = placement.state().activity();
        return disks.all().stream()
                .filter(other -> other.id().equals(disk.id())
                        || (drive.isPresent() && drive.equals(drives.of(other).map(Drive::path))))
                .filter(other -> activity.containsKey(other.id()))
                .mapToLong(other -> activity.get(other.id()).requests())
                .sum();
    }

    private final class Run {
        private final Disk disk;
        private final boolean quick;
        private final JobContext job;
        private final ScanThrottle throttle;
        private final Instant startedAt = clock.instant();
        private final long startNanos = System.nanoTime();

        Run(Disk disk, boolean quick, JobContext job) {
            this.disk = disk;
            this.quick = quick;
            this.job = job;
            this.throttle = new ScanThrottle(() -> requestsNear(disk), startNanos);
        }

        SurfaceScan.Summary scan() {
            List<UnreadableRange> suspects =
                    results.scan(disk.id()).map(SurfaceScan::unreadable).orElse(List.of());
            try (RawDisk raw = RawDisk.forReading(Path.of(disk.path()))) {
                var reader = new SurfaceReader(
                        raw::read, disk.sizeBytes(), quick, suspects, (progress, tookNanos, failed) -> {
                            if (failed) {
                                requireStillThere(raw);
                            }
                            pause(progress, tookNanos);
                        });
                try {
                    while (reader.hasNext()) {
                        running.put(disk.id(), soFar(reader, null));
                        reader.next();
                    }
                } catch (CancellationException e) {
                    // Half a scan is worth keeping only for damage that was not known.
                    if (suspects.isEmpty() && !reader.unreadable().isEmpty()) {
                        keep(reader);
                    }
                    throw e;
                }
                return keep(reader).summary();
            } catch (IOException e) {
                throw disk.refusal("io-error", "cannot be opened for direct reads: " + e.getMessage() + ".");
            } finally {
                running.remove(disk.id());
            }
        }

        /** Every read of a disk that has been pulled fails, which says nothing of its surface. */
        private void requireStillThere(RawDisk raw) {
            try {
                if (Files.isSameFile(raw.handle(), Path.of(disk.path()))) {
                    return;
                }
            } catch (IOException gone) {
                throw disk.refusal("disk-missing", "has gone during the scan.");
            }
            throw disk.refusal("disk-missing", "was exchanged during the scan.");
        }

        private void pause(double progress, long tookNanos) {
            long nowNanos = System.nanoTime();
            job.progress(progress);
            if (progress > 0.002) {
                job.secondsLeft(Math.round((nowNanos - startNanos) / 1e9 * (1 - progress) / progress));
            }
            long untilNanos = nowNanos + throttle.restNanos(tookNanos, nowNanos);
            while (!job.cancelled() && untilNanos - System.nanoTime() > 0) {
                LockSupport.parkNanos(Math.min(NAP_NANOS, untilNanos - System.nanoTime()));
            }
            if (job.cancelled() || disks.find(disk.id()).isEmpty()) {
                throw new CancellationException();
            }
        }

        private SurfaceScan keep(SurfaceReader reader) {
            SurfaceScan scan = soFar(reader, clock.instant());
            disks.find(disk.id()).ifPresent(registered -> results.keep(disk.id(), scan));
            return scan;
        }

        private SurfaceScan soFar(SurfaceReader reader, @Nullable Instant endedAt) {
            return new SurfaceScan(
                    quick,
                    startedAt,
                    endedAt,
                    reader.isComplete(),
                    throttle.gaveWay(),
                    disk.simulated(),
                    disk.sizeBytes(),
                    reader.segments(),
                    reader.unreadable());
        }
    }
}
