package io.hotblock.monitoring.health;

import io.hotblock.monitoring.health.Smartctl.Answer;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.store.ConfigTables;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.DiskEvents.DiskUnregistered;
import io.hotblock.storage.disk.DiskKind;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Drive;
import io.hotblock.storage.disk.Drives;
import io.hotblock.storage.disk.Media;
import jakarta.annotation.PreDestroy;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Asks each drive for SMART now and then, once for all of its partitions, and keeps what it says. */
@Component
class SmartReadings {
    private static final Logger log = LoggerFactory.getLogger(SmartReadings.class);

    private static final Duration INTERVAL = Duration.ofMinutes(10);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int AT_ONCE = 4;
    private static final int HDD_LIMIT_CELSIUS = 60;
    private static final int SSD_LIMIT_CELSIUS = 70;

    private final Disks disks;
    private final Drives drives;
    private final ObjectLocks locks;
    private final Clock clock;
    private final Smartctl smartctl;
    private final PerDiskRecords<SmartHistory> histories;
    private final Map<UUID, Attempt> attempts = new ConcurrentHashMap<>();
    private final Map<String, Thread> polls = new ConcurrentHashMap<>();
    private final Semaphore places = new Semaphore(AT_ONCE);

    /** Not chores, for which the start and the stop would wait. */
    private final ThreadFactory threads = BackgroundTasks.daemons("smart-");

    private record Attempt(
            String drive, long atNanos, @Nullable String failure) {}

    private record Asking(String drive) {}

    SmartReadings(
            Disks disks,
            Drives drives,
            ObjectLocks locks,
            ConfigTables tables,
            Clock clock,
            @Value("${hotblock.smartctl:smartctl}") String program) {
        this.disks = disks;
        this.drives = drives;
        this.locks = locks;
        this.clock = clock;
        this.smartctl = new Smartctl(program, PATIENCE);
        this.histories = new PerDiskRecords<>(tables, "reading", SmartHistory.class);
    }

    Optional<SmartHistory> history(UUID disk) {
        return histories.of(disk);
    }

    /** Empty if the last attempt gave a reading. One from before a restart stands until the first attempt. */
    Optional<String> whyNotCurrent(Disk disk) {
        if (disk.hardware().kind() == DiskKind.FILE) {
            return Optional.of("A file has no SMART.");
        }
        if (drives.of(disk).isEmpty()) {
            return Optional.of("The disk is missing.");
        }
        Attempt last = attempts.get(disk.id());
        if (last == null && histories.of(disk.id()).isEmpty()) {
            return Optional.of("SMART has not been read yet.");
        }
        return Optional.ofNullable(last).map(Attempt::failure);
    }

    /** Starts to ask the drives that are due, and returns at once. */
    void poll() {
        polls.values().removeIf(thread -> !thread.isAlive());
        for (Disk disk : disks.all()) {
            Drive drive = drives.of(disk).orElse(null);
            if (drive == null) {
                attempts.remove(disk.id());
            } else if (isDue(disk, drive) && !polls.containsKey(drive.path()) && places.tryAcquire()) {
                Thread thread = threads.newThread(() -> poll(drive));
                polls.put(drive.path(), thread);
                thread.start();
            }
        }
    }

    /** Wakes the drive if need be, and waits for it. */
    void readNow(Disk disk) {
        drives.of(disk).ifPresent(drive -> read(drive, true));
    }

    @EventListener
    void forget(DiskUnregistered event) {
        attempts.remove(event.id());
        histories.remove(event.id());
    }

    /** So that the support bundle of a stopped appliance, and the next start, have the last readings. */
    @PreDestroy
    void storeAll() {
        histories.all().forEach(histories::keep);
    }

    private boolean isDue(Disk disk, Drive drive) {
        Attempt last = attempts.get(disk.id());
        return last == null
                || !last.drive().equals(drive.path())
                || System.nanoTime() - last.atNanos() >= INTERVAL.toNanos();
    }

    private void poll(Drive drive) {
        try {
            read(drive, false);
        } catch (RuntimeException e) {
            log.warn("SMART of {} cannot be read", drive.path(), e);
            disksOn(drive).forEach(disk -> note(disk, drive, Answer.unknown("Reading SMART failed; see the log.")));
        } finally {
            places.release();
        }
    }

    private void read(Drive drive, boolean wake) {
        locks.run(new Asking(drive.path()), () -> {
            List<UUID> before = disksOn(drive).stream().map(Disk::id).toList();
            Answer answer = smartctl.read(drive.path(), wake, drive.writeCache());
            // Another drive may have taken the path meanwhile.
            disksOn(drive).stream()
                    .filter(disk -> before.contains(disk.id()))
                    .forEach(disk -> note(disk, drive, answer));
        });
    }

    private List<Disk> disksOn(Drive drive) {
        return disks.all().stream()
                .filter(disk -> drives.of(disk).map(Drive::path).equals(Optional.of(drive.path())))
                .toList();
    }

    private void note(Disk disk, Drive drive, Answer answer) {
        if (answer.reading() != null) {
            int limit = disk.media() == Media.SSD ? SSD_LIMIT_CELSIUS : HDD_LIMIT_CELSIUS;
            SmartHistory last = histories.of(disk.id()).orElse(null);
            SmartHistory next = SmartHistory.after(last, clock.instant(), answer.reading(), limit);
            // An idle appliance writes nothing.
            if (next.hasNewsSince(last)) {
                histories.keep(disk.id(), next);
            } else {
                histories.hold(disk.id(), next);
            }
        }
        attempts.put(disk.id(), new Attempt(drive.path(), System.nanoTime(), answer.reason()));
    }
}
