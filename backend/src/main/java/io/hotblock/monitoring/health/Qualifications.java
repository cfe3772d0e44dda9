package io.hotblock.monitoring.health;

import io.hotblock.engine.RawDisk;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskClaims;
import io.hotblock.storage.disk.DiskFinder;
import io.hotblock.storage.disk.DiskUse;
import io.hotblock.storage.disk.Disks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Decides whether a disk may be destroyed by a qualification, and keeps everything else off it meanwhile.
 *
 * <p>The claim bars Hotblock's other uses, and the exclusive open bars mounts and other appliances; both last until fio
 * has ended. Nothing is written until the disk that is open has been found to be the one that the admin gave up.
 */
@Component
class Qualifications {
    private static final Logger log = LoggerFactory.getLogger(Qualifications.class);

    /** A probe, Hotblock's or udev's, holds a disk for a moment. */
    private static final Duration HOLDER_PATIENCE = Duration.ofSeconds(4);

    private static final Duration HOLDER_POLL = Duration.ofMillis(20);

    private final Disks disks;
    private final DiskClaims claims;
    private final DiskFinder finder;
    private final Jobs jobs;
    private final DiskTestLock testLock;
    private final TestResults results;
    private final BackgroundTasks background;
    private final Clock clock;
    private final Map<UUID, Qualification> running = new ConcurrentHashMap<>();

    /** A claimed disk as it was when the admin gave it up. */
    record Consent(Disk disk, List<String> arrival) {}

    Qualifications(
            Disks disks,
            DiskClaims claims,
            DiskFinder finder,
            Jobs jobs,
            DiskTestLock testLock,
            TestResults results,
            BackgroundTasks background,
            Clock clock) {
        this.disks = disks;
        this.claims = claims;
        this.finder = finder;
        this.jobs = jobs;
        this.testLock = testLock;
        this.results = results;
        this.background = background;
        this.clock = clock;
    }

    Job start(UUID id, String confirm, boolean wipe, QualificationRun.Plan plan) {
        claims.examine(List.of(disks.require(id)));
        Fio fio = Fio.find();
        return testLock.start(disks.require(id), () -> {
            Consent consent = claim(id, confirm, wipe);
            try {
                return jobs.submitAlone("qualify", consent.disk().path(), job -> run(fio, consent, plan, job));
            } catch (RuntimeException e) {
                claims.drop(consent.disk());
                throw e;
            }
        });
    }

    /** The one that runs, or else the last that reached its end. */
    Optional<Qualification> of(UUID id) {
        return Optional.ofNullable(running.get(id)).or(() -> results.qualification(id));
    }

    /** Frees the disks of runs that a crash cut off, or that never began. Writes to none. */
    void releaseAbandoned() {
        for (Disk disk : disks.all()) {
            if (disk.use() != null
                    && disk.use().role() == DiskUse.Role.QUALIFICATION
                    && !testLock.isUnderTest(disk.id())) {
                background.retry(disk.use(), () -> release(disk));
            }
        }
    }

    Consent claim(UUID id, String confirm, boolean wipe) {
        var use = new DiskUse(DiskUse.Role.QUALIFICATION, UUID.randomUUID(), "qualification");
        Disk disk = disks.require(id);
        List<String> arrival = finder.arrivals(List.of(disk));
        if (!disk.path().equals(confirm) && !disk.path().equals(confirm.strip())) {
            throw Refusal.invalid(
                    "confirm",
                    "A qualification destroys all data on the disk. To confirm, give its path, " + disk.path() + ".");
        }
        claims.obstacle(disk, use, List.of())
                .or(() -> disk.refusalToOverwrite(use.id(), wipe))
                .ifPresent(refusal -> {
                    throw refusal;
                });
        Disk claimed = claims.claim("id", List.of(id), use).get(0);
        if (!isSame(disk, claimed)) {
            claims.drop(claimed);
            throw changed(disk);
        }
        return new Consent(claimed, arrival);
    }

    /** Opens the disk exclusively, provided that it is still as it was. */
    RawDisk seize(Consent consent) throws IOException {
        Disk disk = consent.disk();
        // Only the engine's probe sees a loop device over a file, and it would take the open below for a holder.
        reidentify(consent);
        claims.held(disk).ifPresent(refusal -> {
            throw refusal;
        });
        RawDisk raw = openPatiently(disk);
        try {
            reidentify(consent);
            if (!Files.isSameFile(raw.handle(), Path.of(disk.path()))
                    || raw.sizeBytes() / disk.sectorBytes() != disk.sizeBytes() / disk.sectorBytes()) {
                throw changed(disk);
            }
            return raw;
        } catch (IOException | RuntimeException e) {
            raw.close();
            throw e;
        }
    }

    private Verdict run(Fio fio, Consent consent, QualificationRun.Plan plan, JobContext job) {
        Disk disk = consent.disk();
        try (RawDisk raw = seize(consent)) {
            log.info("Qualifying {}, which destroys what is on it.", disk.path());
            var run = new QualificationRun(fio, raw, disk, plan, job, clock, soFar -> running.put(disk.id(), soFar));
            run.eraseEnds();
            claims.erased(disk);
            try {
                Qualification result = run.measure();
                results.keep(disk.id(), result);
                return result.verdict();
            } finally {
                leaveTrimmed(run, disk);
            }
        } catch (IOException e) {
            throw disk.refusal("io-error", "cannot be qualified: " + e.getMessage() + ".");
        } finally {
            running.remove(disk.id());
            release(disk);
        }
    }

    /** A disk that lost its label unrecorded, as at a crash, is recognised only once it is free. */
    private void release(Disk claimed) {
        boolean found = finder.locate(claimed.id()).isPresent();
        claims.drop(claimed);
        if (!found) {
            finder.locate(claimed.id());
        }
    }

    private void leaveTrimmed(QualificationRun run, Disk disk) {
        try {
            run.trim(jobs::isStopping);
        } catch (IOException e) {
            log.warn("{} could not be trimmed after its qualification: {}", disk.path(), e.getMessage());
        }
    }

    private void reidentify(Consent consent) {
        Disk then = consent.disk();
        Disk now = finder.locate(then.id()).orElseThrow(() -> changed(then));
        if (!isSame(then, now)
                || !then.use().equals(now.use())
                || !finder.arrivals(List.of(now)).equals(consent.arrival())) {
            throw changed(then);
        }
    }

    private static boolean isSame(Disk one, Disk other) {
        return one.path().equals(other.path())
                && one.sizeBytes() == other.sizeBytes()
                && one.hardware().equals(other.hardware())
                && one.content().equals(other.content());
    }

    private static RawDisk openPatiently(Disk disk) throws IOException {
        long deadlineNanos = System.nanoTime() + HOLDER_PATIENCE.toNanos();
        while (true) {
            try {
                return RawDisk.exclusive(Path.of(disk.path()));
            } catch (RawDisk.Failure e) {
                if (!e.isBusy()) {
                    throw e;
                }
                if (deadlineNanos - System.nanoTime() <= 0) {
                    throw disk.refusal("disk-in-use", "has been mounted or taken meanwhile. Nothing was written.");
                }
                LockSupport.parkNanos(HOLDER_POLL.toNanos());
            }
        }
    }

    private static Refusal changed(Disk disk) {
        return disk.refusal("disk-changed", "has changed since it was confirmed. Nothing was written. Check it again.");
    }
}
