package io.hotblock.virtualdisk;

import io.hotblock.problem.Refusal;
import io.hotblock.settings.ServeSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** The files that stand in for the labels of adopted disks. The engine writes them. */
@Component
class StateFiles {
    private final Path folder;

    StateFiles(ServeSettings settings) throws IOException {
        folder = Files.createDirectories(settings.dataDir().resolve("adopted"));
    }

    Path pathOf(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".state");
    }

    /** Whether the file is gone, or was made anew and never written. */
    boolean isLost(UUID virtualDisk) {
        try {
            byte[] content = Files.readAllBytes(pathOf(virtualDisk));
            return Arrays.equals(content, new byte[content.length]);
        } catch (NoSuchFileException gone) {
            return true;
        } catch (IOException e) {
            throw Refusal.conflict("io-error", "Its state file cannot be read: " + e.getMessage());
        }
    }

    void delete(UUID virtualDisk) {
        try {
            Files.deleteIfExists(pathOf(virtualDisk));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
