package io.hotblock.appliance;

import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.FolderHealth;
import io.hotblock.platform.store.FolderHealth.Fault;
import io.hotblock.platform.store.SpaceReserve;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Warns of a data folder that does not work or is nearly full, and keeps the store's reserve filled. */
@Component
class DataFolderWatch implements AlertSource {
    private static final Logger log = LoggerFactory.getLogger(DataFolderWatch.class);
    private static final long WARN_BELOW_MIB = 128;
    private static final long CRITICAL_BELOW_MIB = 16;
    private static final Subject FOLDER = Subject.of(Subject.Type.APPLIANCE, null, "data folder");

    private final ServeSettings settings;
    private final FolderHealth health;
    private final BackgroundTasks background;
    private final SpaceReserve reserve;

    DataFolderWatch(ServeSettings settings, FolderHealth health, BackgroundTasks background, MeterRegistry registry) {
        this.settings = settings;
        this.health = health;
        this.background = background;
        reserve = new SpaceReserve(settings.dataDir());
        health.probe();
        Gauge.builder("hotblock.data.folder.unusable", () -> health.fault().isPresent() ? 1 : 0)
                .description("1 while the data folder hangs or takes no writes.")
                .register(registry);
    }

    /** Nothing here waits for the folder. */
    @Override
    public List<Finding> findings() {
        health.probe();
        Optional<Fault> fault = health.fault();
        if (fault.isEmpty()) {
            background.start(reserve, this::refill);
        }
        return Stream.concat(fault.map(DataFolderWatch::unusable).stream(), full().stream())
                .toList();
    }

    private void refill() {
        try {
            reserve.refill();
        } catch (IOException e) {
            log.debug("The reserve cannot be filled now: {}", e.toString());
        }
    }

    private static Finding unusable(Fault fault) {
        String remedy = switch (fault.kind()) {
            case HUNG -> "Thaw its file system, or bring back the disk or server beneath it.";
            case UNWRITABLE -> "Look for the cause in the kernel's log, and make it writable again.";
            case WRITE_FAILED -> "Make room there if it is full. Otherwise look for the cause in the kernel's log.";
        };
        return new Finding(
                "data-folder-unusable",
                Severity.CRITICAL,
                FOLDER,
                fault.message() + " Changes are refused. A virtual disk that cannot serve has an alert of its own.",
                remedy + " Hotblock then goes on by itself. Do not restart it before: a start needs the data folder.");
    }

    private Optional<Finding> full() {
        long freeMib = health.freeBytes() >> 20;
        if (freeMib >= WARN_BELOW_MIB) {
            return Optional.empty();
        }
        boolean isFull = freeMib < CRITICAL_BELOW_MIB;
        return Optional.of(new Finding(
                "data-folder-full",
                isFull ? Severity.CRITICAL : Severity.WARNING,
                FOLDER,
                "The file system of the data folder %s has less than %d MiB free. Changes, logs and charts may soon not be stored."
                        .formatted(settings.dataDir(), isFull ? CRITICAL_BELOW_MIB : WARN_BELOW_MIB),
                "Make room there. In the data folder itself, delete only logs and support bundles."));
    }
}
