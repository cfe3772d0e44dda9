package io.hotblock.storage.disk;

import io.hotblock.engine.Command;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Cleared;
import io.hotblock.engine.Reply.Content;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.store.ConfigTables;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Takes hosts' data off SSDs that have left a cache. An SSD is listed before its claim ends, and until it is clear or
 * has a new label, so neither a crash nor its absence lets it off. The work goes in short steps, and any claim stops it.
 */
@Component
public class SsdClearing {
    private static final Logger log = LoggerFactory.getLogger(SsdClearing.class);

    /** A release waits this long for it. Others wait longer than that for the releaser's lock. */
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private static final Duration RETRY_AFTER = Duration.ofSeconds(30);

    /** Lets a look at the disk in. */
    private static final Duration BETWEEN_STEPS = Duration.ofMillis(20);

    private final DiskStore store;
    private final DiskFinder finder;
    private final Prober prober;
    private final LoopPlacement placement;
    private final ConfigTables tables;
    private final KnownVirtualDisks virtualDisks;
    private final Map<UUID, Task> tasks = new ConcurrentHashMap<>();

    /** Not chores, since a start and a stop wait for those. */
    private final ExecutorService threads = Executors.newCachedThreadPool(BackgroundTasks.daemons("clearing-"));

    /**
     * An SSD that still holds data of a cache.
     *
     * @param progress from 0 to 1
     * @param error why it is not being cleared; Hotblock keeps trying
     */
    public record Clearing(double progress, @Nullable String error) {}

    private static final class Task {
        private final UUID disk;
        private final UUID owner;
        private final String device;
        private final List<UUID> tenants;
        private final AtomicBoolean isRunning = new AtomicBoolean();
        private volatile long doneBytes;
        private volatile String error;
        private volatile long failedNanos;

        Task(UUID disk, UUID owner, String device, List<UUID> tenants) {
            this.disk = disk;
            this.owner = owner;
            this.device = device;
            this.tenants = tenants;
        }
    }

    SsdClearing(
            DiskStore store,
            DiskFinder finder,
            Prober prober,
            LoopPlacement placement,
            ConfigTables tables,
            KnownVirtualDisks virtualDisks) {
        this.store = store;
        this.finder = finder;
        this.prober = prober;
        this.placement = placement;
        this.tables = tables;
        this.virtualDisks = virtualDisks;
        tables.read("select * from uncleared_ssd")
                .query((row, number) -> new Task(
                        row.getObject("disk", UUID.class),
                        row.getObject("owner", UUID.class),
                        row.getString("device"),
                        Stream.of((Object[]) row.getArray("tenants").getArray())
                                .map(UUID.class::cast)
                                .toList()))
                .list()
                .forEach(task -> tasks.put(task.disk, task));
    }

    /** Starts what is needed, and returns at once. */
    public void reconcile() {
        for (Task task : tasks.values()) {
            boolean isDue = task.error == null || System.nanoTime() - task.failedNanos > RETRY_AFTER.toNanos();
            if (isDue && !threads.isShutdown() && task.isRunning.compareAndSet(false, true)) {
                threads.execute(() -> run(task, disk -> disk.use() == null));
            }
        }
    }

    /** Empty for a disk that is clear, or in use again. */
    Optional<Clearing> of(Disk disk) {
        return Optional.ofNullable(tasks.get(disk.id()))
                .filter(task -> disk.use() == null)
                .map(task -> new Clearing(
                        Math.min(1, (double) task.doneBytes / disk.sizeBytes()),
                        finder.absence(disk).map(Refusal::detail).orElse(task.error)));
    }

    /** For the claimant, who has closed it and is about to drop its claim. Most SSDs are clear when this returns. */
    void begin(Disk claimed) {
        Disk now = store.find(claimed.id()).orElse(claimed);
        var task = new Task(claimed.id(), claimed.use().id(), deviceOf(now), virtualDisks.ids());
        if (!isReleased(now, task)) {
            return;
        }
        tables.write(jdbc -> jdbc.sql("merge into uncleared_ssd key (disk) values (?, ?, ?, ?)")
                .params(task.disk, task.owner, task.device, task.tenants.toArray(UUID[]::new))
                .update());
        task.isRunning.set(true);
        tasks.put(task.disk, task);
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        run(task, disk -> store.presence(disk.id()).isOnline() && deadlineNanos - System.nanoTime() > 0);
    }

    /** For a disk that is in use again, whose label must not be taken for the one that it was released with. */
    void forget(UUID disk) {
        Optional.ofNullable(tasks.get(disk)).ifPresent(this::end);
    }

    private void run(Task task, Predicate<Disk> goesOn) {
        try {
            while (!threads.isShutdown() && task.equals(tasks.get(task.disk))) {
                Disk disk = store.find(task.disk)
                        .filter(known -> isReleased(known, task))
                        .orElse(null);
                if (disk == null) {
                    end(task);
                } else if (!goesOn.test(disk) || !step(task, disk)) {
                    return;
                }
            }
        } catch (Refusal refusal) {
            fail(task, refusal);
        } finally {
            task.isRunning.set(false);
        }
    }

    /** Returns whether there is more to do now. */
    private boolean step(Task task, Disk disk) {
        Presence presence = store.presence(disk.id());
        if (!presence.isOnline()) {
            // Whoever had it meanwhile may have written anywhere. One that was missing is noticed when it is back.
            task.doneBytes = 0;
            if (presence.state() == DiskState.FAILED && finder.locate(disk.id()).isEmpty()) {
                throw finder.absence(disk).orElseGet(() -> disk.refusal("io-error", "does not answer."));
            }
            return false;
        }
        if (!deviceOf(disk).equals(task.device)) {
            throw disk.refusal("disk-missing", "is not the device that was released, and may be a rescued copy of it.");
        }
        var command = new Command.ClearSsd(disk.ref(), task.owner, task.tenants, task.doneBytes);
        Long nextBytes = prober.read(
                        presence.device(), () -> placement.anyLoop().control(command, Cleared.class))
                .nextBytes();
        if (nextBytes == null) {
            finder.locate(disk.id());
            end(task);
            log.info("The SSD {} is cleared", disk.path());
            return false;
        }
        task.doneBytes = nextBytes;
        task.error = null;
        LockSupport.parkNanos(BETWEEN_STEPS.toNanos());
        return true;
    }

    private void fail(Task task, Refusal refusal) {
        if (!refusal.detail().equals(task.error)) {
            log.warn("A released SSD is not cleared: {}", refusal.detail());
        }
        task.failedNanos = System.nanoTime();
        task.error = refusal.detail();
        if (refusal.code().equals("disk-not-blank")) {
            end(task);
        }
    }

    private synchronized void end(Task task) {
        if (task.equals(tasks.get(task.disk))) {
            tables.write(jdbc -> jdbc.sql("delete from uncleared_ssd where disk = ?")
                    .param(task.disk)
                    .update());
            tasks.remove(task.disk, task);
        }
    }

    private static String deviceOf(Disk disk) {
        return Objects.requireNonNullElse(disk.hardware().id(), disk.path());
    }

    /** By what was last read of it. The engine looks again before each step. */
    private static boolean isReleased(Disk disk, Task task) {
        return disk.hasOwnLabel() && (Content.FREE.equals(disk.content().kind()) || disk.isLabelledFor(task.owner));
    }

    @PreDestroy
    void stop() {
        threads.shutdown();
    }
}
