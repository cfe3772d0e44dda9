package io.hotblock.monitoring.health;

import io.hotblock.platform.concurrent.BackgroundTasks;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** This package's background work. It begins when everything else has started, and no poll waits for a drive. */
@Component
class HealthPoller implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(HealthPoller.class);

    private final List<Runnable> tasks;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(BackgroundTasks.daemons("health-"));

    private volatile ScheduledFuture<?> polling;

    HealthPoller(
            SmartReadings readings,
            Qualifications qualifications,
            DiskHealth health,
            HealthMeters meters,
            CacheConditions conditions) {
        tasks = List.of(
                readings::poll, () -> meters.publish(health.all()), qualifications::releaseAbandoned, conditions::tell);
    }

    @Override
    public void start() {
        polling = timer.scheduleWithFixedDelay(() -> tasks.forEach(HealthPoller::attempt), 0, 2, TimeUnit.SECONDS);
    }

    @Override
    public void stop() {
        polling.cancel(false);
        timer.shutdown();
    }

    @Override
    public boolean isRunning() {
        return polling != null && !timer.isShutdown();
    }

    private static void attempt(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            log.warn("Looking after the disks' health failed", e);
        }
    }
}
