package io.hotblock.monitoring.history;

import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Reply.Totals;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** Reads the engine's counters at the end of each live step, and keeps the histories. */
@Component
class HistoryRecorder implements SmartLifecycle {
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

    private Map<UUID, Totals> totals = Map.of();
    private long sampledAtNanos;
    private long savedAtNanos;
    private long busyAtNanos;
    private volatile boolean running;

    HistoryRecorder(Engine engine, VirtualDisks virtualDisks, Clock clock, ServeSettings settings) {
        this.engine = engine;
        this.virtualDisks = virtualDisks;
        this.clock = clock;
        file = new HistoryFile(settings.dataDir());
        histories = new ConcurrentHashMap<>(file.load());
    }

    Optional<History> history(UUID id) {
        return Optional.ofNullable(histories.get(id));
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
        file.save(histories);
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
                file.save(histories);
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

    private void sample() {
        Map<UUID, Totals> now = new HashMap<>();
        for (EngineLoop loop : engine.loops()) {
            for (Totals each : loop.control(new Command.Totals(), Totals[].class)) {
                now.put(each.id(), each);
            }
        }
        long nanos = System.nanoTime();
        long millis = TimeUnit.NANOSECONDS.toMillis(nanos - sampledAtNanos);
        Instant middle = clock.instant().minusMillis(millis / 2);
        Sample all = Sample.idle(millis);
        for (Totals each : now.values()) {
            Sample sample = Sample.between(totals.get(each.id()), each, millis);
            add(each.id(), middle, sample);
            all = all.beside(sample);
        }
        add(APPLIANCE, middle, all);
        histories
                .keySet()
                .removeIf(id -> !id.equals(APPLIANCE) && virtualDisks.find(id).isEmpty());
        if (!all.isIdle()) {
            busyAtNanos = nanos;
        }
        totals = now;
        sampledAtNanos = nanos;
    }

    private void add(UUID id, Instant time, Sample sample) {
        histories.computeIfAbsent(id, unused -> new History()).add(time, sample);
    }
}
