package io.hotblock.health;

import io.hotblock.upkeep.Chores;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** This package's background work. It begins when everything else has started, and no round waits for a drive. */
@Component
class HealthRounds implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(HealthRounds.class);

    private final List<Runnable> tasks;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Chores.daemons("health-"));

    private volatile ScheduledFuture<?> rounds;

    HealthRounds(SmartReadings readings, Qualifications qualifications, DiskHealth health, HealthMeters meters) {
        tasks = List.of(readings::poll, () -> meters.publish(health.all()), qualifications::releaseAbandoned);
    }

    @Override
    public void start() {
        rounds = timer.scheduleWithFixedDelay(() -> tasks.forEach(HealthRounds::attempt), 0, 2, TimeUnit.SECONDS);
    }

    @Override
    public void stop() {
        rounds.cancel(false);
        timer.shutdown();
    }

    @Override
    public boolean isRunning() {
        return rounds != null && !timer.isShutdown();
    }

    private static void attempt(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            log.warn("Looking after the disks' health failed", e);
        }
    }
}
