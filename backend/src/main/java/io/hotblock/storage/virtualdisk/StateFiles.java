package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Format.VirtualDiskRecord;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.store.DurableFiles;
import io.hotblock.platform.store.SpaceReserve;
import io.hotblock.storage.disk.Prober;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;

/** The engine's files for virtual disks: those that stand in for the labels of adopted disks and RBD images, and the advisor's samples. */
@Component
class StateFiles {
    private static final Pattern NAME = Pattern.compile("([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})\\.state");

    private final Path folder;
    private final Path samples;
    private final Prober prober;

    StateFiles(ServeSettings settings, Prober prober) throws IOException {
        this.prober = prober;
        folder = Files.createDirectories(settings.dataDir().resolve("adopted"));
        samples = settings.dataDir().resolve(SpaceReserve.SAMPLES);
        // A full data folder must not stop a start for the sake of samples.
        samples.toFile().mkdir();
    }

    Path pathOf(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".state");
    }

    /** Not among {@link #all}: an image holds all of its data, so it needs no import. */
    Path pathOfImage(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".rbd");
    }

    Path pathOfSample(UUID virtualDisk) {
        return samples.resolve(virtualDisk + ".sample");
    }

    /** Whether the file is gone, or has no intact label. */
    boolean isLost(UUID virtualDisk) {
        Path file = pathOf(virtualDisk);
        return Files.notExists(file) || prober.inspect(file.toString()).label() == null;
    }

    /** What the file says of its virtual disk. Empty if it is gone, or cannot be read. */
    Optional<VirtualDiskRecord> read(UUID virtualDisk) {
        Path file = pathOf(virtualDisk);
        try {
            return Files.notExists(file)
                    ? Optional.empty()
                    : Optional.ofNullable(prober.inspect(file.toString()).label())
                            .map(label -> label.role().adopted())
                            .filter(record -> record.id().equals(virtualDisk));
        } catch (Refusal unreadable) {
            return Optional.empty();
        }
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

    /** For one that is in a pool now. Its file stays as a mark, so that no older store serves the disk that it left. */
    void endAdoption(UUID virtualDisk) {
        try {
            if (Files.exists(pathOf(virtualDisk))) {
                DurableFiles.replace(pathOf(virtualDisk), moveMarkOf(virtualDisk));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        endImport(virtualDisk);
    }

    /** Whether the record is from before its move into a pool. */
    boolean isOutdated(VirtualDisk disk) {
        return disk.adoptedDiskId() != null && Files.exists(moveMarkOf(disk.id()));
    }

    void delete(UUID virtualDisk) {
        delete(pathOf(virtualDisk));
        endImport(virtualDisk);
        delete(moveMarkOf(virtualDisk));
        delete(pathOfImage(virtualDisk));
        deleteSample(virtualDisk);
    }

    void deleteSample(UUID virtualDisk) {
        delete(pathOfSample(virtualDisk));
    }

    private Path moveMarkOf(UUID virtualDisk) {
        return folder.resolve(virtualDisk + ".moved");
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
