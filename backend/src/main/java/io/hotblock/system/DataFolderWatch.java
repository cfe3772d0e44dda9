package io.hotblock.system;

import io.hotblock.alert.AlertSource;
import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.settings.ServeSettings;
import io.hotblock.store.Reserve;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Keeps the store's reserve filled, and warns before it is needed. */
@Component
class DataFolderWatch implements AlertSource {
    private static final Logger log = LoggerFactory.getLogger(DataFolderWatch.class);
    private static final long WARN_BELOW_MIB = 128;
    private static final long CRITICAL_BELOW_MIB = 16;

    private final ServeSettings settings;
    private final Reserve reserve;

    DataFolderWatch(ServeSettings settings) {
        this.settings = settings;
        reserve = new Reserve(settings.dataDir());
    }

    @Override
    public List<Finding> findings() {
        try {
            reserve.refill();
        } catch (IOException e) {
            log.debug("The reserve cannot be filled now: {}", e.toString());
        }
        long freeMib = reserve.freeBytes() >> 20;
        if (freeMib >= WARN_BELOW_MIB) {
            return List.of();
        }
        boolean isFull = freeMib < CRITICAL_BELOW_MIB;
        return List.of(new Finding(
                "data-folder-full",
                isFull ? Severity.CRITICAL : Severity.WARNING,
                Subject.of(Subject.Type.APPLIANCE, null, "data folder"),
                "The file system of the data folder %s has less than %d MiB free. Hosts are served, but changes, logs and charts may soon not be stored."
                        .formatted(settings.dataDir(), isFull ? CRITICAL_BELOW_MIB : WARN_BELOW_MIB),
                "Make room there. In the data folder itself, delete only logs and support bundles."));
    }

    @Override
    public Duration warmUp() {
        return Duration.ZERO;
    }
}
