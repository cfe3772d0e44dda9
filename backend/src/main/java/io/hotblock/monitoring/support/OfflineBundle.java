package io.hotblock.monitoring.support;

import io.hotblock.monitoring.support.collect.OfflineCollectors;
import io.hotblock.platform.store.Store;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A bundle without the service. Making one changes nothing in the data folder, or on any disk. */
public final class OfflineBundle {
    private OfflineBundle() {}

    /** Returns the zip. {@code why} tells support what kept the service from making it. */
    public static byte[] make(Path dataDir, @Nullable Path diskDir, boolean masked, String why) {
        return new Archive(dataDir, () -> Store.openReadOnly(dataDir), masked, why)
                .make(new OfflineCollectors(dataDir, diskDir).all(), Instant.now(), null);
    }
}
