package io.hotblock.storage.disk;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** The block devices and files that may be disks. Looks at their metadata only. */
@Component
class Devices {
    private static final Logger log = LoggerFactory.getLogger(Devices.class);

    private static final long SMALLEST_CANDIDATE_BYTES = 24L << 20;
    private static final int MAX_DEPTH = 4;
    private static final int MAX_FILES = 4096;

    private final ServeSettings settings;
    private final Sysfs sysfs;

    Devices(ServeSettings settings, @Value("${hotblock.sysfs:/sys}") String sysfsRoot) {
        this.settings = settings;
        this.sysfs = new Sysfs(Path.of(sysfsRoot));
    }

    /** Refuses a path that leads to neither a block device nor a file under the disk folder. */
    Device require(String path) {
        try {
            if (!Path.of(path).isAbsolute()) {
                throw Refusal.invalid("path", "\"" + path + "\" is not an absolute path.");
            }
            Path real = Path.of(path).toRealPath();
            Map<String, Object> stat = Files.readAttributes(real, "unix:mode,rdev,size,fileKey,isRegularFile");
            if (Sysfs.isBlockDevice((int) stat.get("mode"))) {
                return sysfs.describe(real.toString(), Sysfs.number((long) stat.get("rdev")));
            }
            if (!(boolean) stat.get("isRegularFile")) {
                throw Refusal.invalid("path", path + " is neither a block device nor a file.");
            }
            requireInDiskFolder(real);
            var hardware = new Disk.Hardware(DiskKind.FILE, null, null, null);
            List<String> place = placeOfFile(stat.get("fileKey"));
            long sizeBytes = (long) stat.get("size");
            return new Device(real.toString(), sizeBytes, Media.HDD, hardware, place, List.of(), "", null, null, null);
        } catch (InvalidPathException e) {
            throw Refusal.invalid("path", "That is not a path: " + e.getReason() + ".");
        } catch (NoSuchFileException e) {
            throw Refusal.invalid("path", "There is no disk at " + path + ".");
        } catch (IOException e) {
            throw Refusal.invalid("path", "Hotblock cannot reach " + path + ": " + e.getMessage());
        }
    }

    Optional<Device> at(String path) {
        try {
            return Optional.of(require(path)).filter(device -> device.sizeBytes() > 0);
        } catch (Refusal absent) {
            return Optional.empty();
        }
    }

    /** Whether its path still leads to it, at the same size. Takes a few system calls, where {@link #at} takes dozens. */
    boolean seemsUnchanged(Device last) {
        Path path = Path.of(last.path());
        try {
            if (last.drive() != null) {
                return sysfs.seemsUnchanged(last, Sysfs.number((long) Files.getAttribute(path, "unix:rdev")));
            }
            var stat = Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return stat.size() == last.sizeBytes()
                    && placeOfFile(stat.fileKey()).equals(last.place());
        } catch (IOException gone) {
            return false;
        }
    }

    /** Everything that is large enough to be a disk, each by one path. */
    List<Device> all() {
        List<Path> paths = new ArrayList<>(files());
        paths.addAll(sysfs.nodes());
        Map<List<String>, Device> byPlace = new LinkedHashMap<>();
        for (Path path : paths) {
            at(path.toString())
                    .filter(device -> device.sizeBytes() >= SMALLEST_CANDIDATE_BYTES)
                    .ifPresent(device -> byPlace.putIfAbsent(device.place(), device));
        }
        return List.copyOf(byPlace.values());
    }

    Optional<Path> locateLight(Bay bay) {
        return sysfs.locateLight(bay);
    }

    private static List<String> placeOfFile(Object fileKey) {
        return List.of(String.valueOf(fileKey));
    }

    private void requireInDiskFolder(Path file) throws IOException {
        if (settings.diskDir() == null) {
            throw Refusal.invalid("path", "Files can be disks only when Hotblock is started with --disk-dir.");
        }
        Path diskDir = settings.diskDir().toRealPath();
        if (!file.startsWith(diskDir)) {
            throw Refusal.invalid("path", "A file must lie under " + diskDir + ", symbolic links resolved.");
        }
        Path dataDir = settings.dataDir().toRealPath();
        if (dataDir.startsWith(diskDir) && file.startsWith(dataDir)) {
            throw Refusal.invalid("path", "A file in the data folder, " + dataDir + ", cannot be a disk.");
        }
    }

    private List<Path> files() {
        List<Path> files = new ArrayList<>();
        if (settings.diskDir() == null) {
            return files;
        }
        var collector = new SimpleFileVisitor<Path>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                files.add(file);
                return files.size() < MAX_FILES ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) {
                return FileVisitResult.CONTINUE;
            }
        };
        try {
            Files.walkFileTree(settings.diskDir().toRealPath(), Set.of(), MAX_DEPTH, collector);
        } catch (IOException e) {
            log.debug("Cannot list all of {}", settings.diskDir(), e);
        }
        files.sort(null);
        return files;
    }
}
