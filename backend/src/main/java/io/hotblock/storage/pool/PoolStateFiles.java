package io.hotblock.storage.pool;

import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** The files in which the engine notes each pool's newest revision, so that a stale disk cannot pass for current. */
@Component
class PoolStateFiles {
    private final Path folder;

    PoolStateFiles(ServeSettings settings) throws IOException {
        folder = Files.createDirectories(settings.dataDir().resolve("pools"));
    }

    String pathOf(UUID pool) {
        return folder.resolve(pool + ".state").toString();
    }

    void delete(UUID pool) {
        try {
            Files.deleteIfExists(Path.of(pathOf(pool)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
