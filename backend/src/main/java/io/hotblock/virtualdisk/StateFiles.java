package io.hotblock.virtualdisk;

import io.hotblock.disk.Prober;
import io.hotblock.settings.ServeSettings;
import io.hotblock.store.DurableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;

/** The files that stand in for the labels of adopted disks and RBD images. The engine writes them. */
@Component
class StateFiles {
    private static final Pattern NAME = Pattern.compile("([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})\\.state");

    private final Path folder;
    private final Prober prober;

    StateFiles(ServeSettings settings, Prober prober) throws IOException {
        this.prober = prober;
        folder = Files.createDirectories(settings.dataDir().resolve("adopted"));
    }

    Path pathOf(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".state");
    }

    /** Not among {@link #all}: an image holds all of its data, so it needs no import. */
    Path pathOfImage(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".rbd");
    }

    /** Whether the file is gone, or has no intact label. */
    boolean isLost(UUID virtualDisk) {
        Path file = pathOf(virtualDisk);
        return Files.notExists(file) || prober.inspect(file.toString()).label() == null;
    }

    /** All that are in the folder, by their virtual disk. */
    Map<UUID, Path> all() {
        Map<UUID, Path> found = new HashMap<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                Matcher name = NAME.matcher(file.getFileName().toString());
                if (name.matches()) {
                    found.put(UUID.fromString(name.group(1)), file);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return found;
    }

    /** The mark lies beside the state file that is being made anew, so that the two are never parted. */
    void beginImport(UUID virtualDisk) {
        try {
            DurableFiles.writeSecret(importMarkOf(virtualDisk), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isImporting(UUID virtualDisk) {
        return Files.exists(importMarkOf(virtualDisk));
    }

    void endImport(UUID virtualDisk) {
        delete(importMarkOf(virtualDisk));
    }

    void delete(UUID virtualDisk) {
        delete(pathOf(virtualDisk));
        delete(pathOfImage(virtualDisk));
        endImport(virtualDisk);
    }

    private Path importMarkOf(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".importing");
    }

    private static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
