package io.hotblock.monitoring.history;

import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Reply.Totals;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/**
 * Reads the engine's counters at the end of each live step, and keeps the histories. An idle virtual disk's history is
 * filled in when it is next needed.
 */
@Component
public class HistoryRecorder implements SmartLifecycle {
    /** Stands for all virtual disks together. */
    static final UUID APPLIANCE = new UUID(0, 0);

    private static final Logger log = LoggerFactory.getLogger(HistoryRecorder.class);

    /** After the virtual disks are open. */
    private static final int PHASE = 110;

    private static final long SAVE_EVERY_NANOS = TimeUnit.MINUTES.toNanos(5);
    private static final long SAVE_WHEN_IDLE_FOR_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Engine engine;
    private final VirtualDisks virtualDisks;
    private final Clock clock;
    private final HistoryFile file;
    private final Map<UUID, History> histories;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(BackgroundTasks.daemons("sampler-"));

    private final Passes passes;

    /** The last of each open virtual disk, and the sum of their caches' states. */
    private final Map<UUID, Totals> totals = new HashMap<>();

    private Sample caches = Sample.idle(0);
    private volatile Instant sampledAt = Instant.EPOCH;
    private long sampledAtNanos;
    private long savedAtNanos;
    private long busyAtNanos;
    private volatile boolean running;

    HistoryRecorder(Engine engine, VirtualDisks virtualDisks, Clock clock, ServeSettings settings) {
        this.engine = engine;
        this.virtualDisks = virtualDisks;
        this.clock = clock;
        passes = virtualDisks.newPasses();
        file = new HistoryFile(settings.dataDir());
        histories = new ConcurrentHashMap<>(file.load());
    }

    Optional<History> history(UUID id) {
        Optional<History> history = Optional.ofNullable(histories.get(id));
        history.ifPresent(found -> found.fillUntil(sampledAt));
        return history;
    }

    /** By their requests in the last week, and then by their names. */
    public List<VirtualDisk> busiestFirst() {
        List<VirtualDisk> all = virtualDisks.all();
        Map<UUID, Long> requests = all.stream()
                .collect(Collectors.toMap(
                        VirtualDisk::id,
                        disk -> history(disk.id()).map(History::requests).orElse(0L)));
        return all.stream()
                .sorted(Comparator.comparingLong(disk -> -requests.get(disk.id())))
                .toList();
    }

    @Override
    public synchronized void start() {
        running = true;
        sampledAtNanos = System.nanoTime();
        savedAtNanos = sampledAtNanos;
        busyAtNanos = sampledAtNanos;
        scheduleNext();
    }

    @Override
    public synchronized void stop() {
        running = false;
        timer.shutdownNow();
        sample();
        save();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private void scheduleNext() {
        long stepMillis = Span.LIVE.stepMillis;
        long waitMillis = stepMillis - clock.millis() % stepMillis;
        // A timer that fires a moment early must not take a second sample at once.
        var unused = timer.schedule(
                this::tick, waitMillis < stepMillis / 10 ? waitMillis + stepMillis : waitMillis, TimeUnit.MILLISECONDS);
    }

    private synchronized void tick() {
        if (!running) {
            return;
        }
        try {
            sample();
            if (isSaveDue()) {
                savedAtNanos = sampledAtNanos;
                save();
            }
        } catch (RuntimeException e) {
            log.error("The charts miss a sample", e);
        }
        scheduleNext();
    }

    /** Only requests are worth a save, and the last of them get it soon: an idle appliance writes nothing. */
    private boolean isSaveDue() {
        return busyAtNanos - savedAtNanos > 0
                && (sampledAtNanos - savedAtNanos > SAVE_EVERY_NANOS
                        || sampledAtNanos - busyAtNanos > SAVE_WHEN_IDLE_FOR_NANOS);
    }

    private void save() {
        histories.values().forEach(history -> history.fillUntil(sampledAt));
        file.save(histories);
    }

    private void sample() {
        boolean takesAll = passes.isDue();
        Map<UUID, Totals> now = new HashMap<>();
        for (EngineLoop loop : engine.loops()) {
            Command ask = takesAll ? new Command.Totals() : new Command.RecentTotals();
            for (Totals each : loop.control(ask, Totals[].class)) {
                now.put(each.id(), each);
            }
        }
        long nanos = System.nanoTime();
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos - sampledAtNanos);
        Instant end = clock.instant();
        if (takesAll) {
            List.copyOf(totals.keySet()).stream()
                    // One that is between two loops comes back with its counters.
                    .filter(id -> !now.containsKey(id) && !virtualDisks.isOpen(id))
                    .forEach(this::breakOff);
            histories
                    .keySet()
                    .removeIf(
                            id -> !id.equals(APPLIANCE) && virtualDisks.find(id).isEmpty());
        }
        Sample all = caches.idleFor(millis);
        for (Totals each : now.values()) {
            Totals before = totals.put(each.id(), each);
            Sample sample = Sample.between(before, each, millis);
            add(each.id(), end, sample);
            all = (before == null ? all : all.withoutCacheOf(before)).beside(sample);
        }
        add(APPLIANCE, end, all);
        if (!all.isIdle()) {
            busyAtNanos = nanos;
        }
        caches = all;
        sampledAtNanos = nanos;
        sampledAt = end;
    }

    private void breakOff(UUID id) {
        caches = caches.withoutCacheOf(totals.remove(id));
        history(id).ifPresent(history -> history.breakOff(sampledAt));
    }

    private void add(UUID id, Instant end, Sample sample) {
        History history = histories.computeIfAbsent(id, unused -> new History());
        history.fillUntil(sampledAt);
        history.add(end, sample);
    }
}
