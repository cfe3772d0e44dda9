package io.hotblock.storage.disk;

import io.hotblock.platform.concurrent.BackgroundTasks;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Lists the adopted block devices for {@code guard-adopted-disks}, which keeps this machine off hosts' volumes. */
@Component
class AdoptedDeviceList {
    private static final Logger log = LoggerFactory.getLogger(AdoptedDeviceList.class);

    private final DiskStore store;
    private final BackgroundTasks background;
    private final Path file;
    private volatile String written;

    AdoptedDeviceList(DiskStore store, BackgroundTasks background, ServeSettings settings) {
        this.store = store;
        this.background = background;
        file = settings.dataDir().resolve("adopted-devices");
    }

    /** Starts what is needed, and returns at once. */
    void reconcile() {
        String lines = store.all().stream()
                .filter(disk -> disk.isAdopted() && disk.hardware().kind() != DiskKind.FILE)
                .map(disk -> disk.hardware().id() != null
                        ? "id " + disk.hardware().id() + "\n"
                        : "path " + disk.path() + " " + disk.sizeBytes() + "\n")
                .collect(Collectors.joining());
        if (!lines.equals(written)) {
            background.retry(this, () -> write(lines));
        }
    }

    private void write(String lines) {
        try {
            if (lines.isEmpty()) {
                Files.deleteIfExists(file);
            } else {
                DurableFiles.writeSecret(file, lines);
            }
            written = lines;
            background.hurry(this);
        } catch (IOException e) {
            log.warn("{} cannot be written: {}", file, e.getMessage());
        }
    }
}
