package io.hotblock.platform.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.hotblock.platform.problem.CommandFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** The data folder, held against other instances. The kernel drops the lock with the process, so none goes stale. */
public final class DataFolder implements AutoCloseable {
    private final FileChannel lockFile;

    private DataFolder(FileChannel lockFile) {
        this.lockFile = lockFile;
    }

    public static DataFolder claim(Path folder) {
        // H2 would read these as the end of the path and as a separator.
        if (folder.toString().contains(";") || folder.toString().contains("\\")) {
            throw new CommandFailure("The path of the data folder cannot hold ';' or '\\'. Choose another --data-dir.");
        }
        try {
            create(folder);
            folder.getFileSystem().provider().checkAccess(folder, AccessMode.WRITE);
            var lockFile = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
            if (!lock(lockFile)) {
                lockFile.close();
                throw new CommandFailure(
                        "Another Hotblock is using the data folder %s. Stop it, or choose another --data-dir."
                                .formatted(folder));
            }
            new SpaceReserve(folder).makeRoom();
            return new DataFolder(lockFile);
        } catch (IOException e) {
            throw CommandFailure.cannot("write to the data folder %s (--data-dir)".formatted(folder), e);
        }
    }

    private static void create(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder.getParent());
            Files.createDirectory(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            DurableFiles.sync(folder.getParent());
        }
    }

    private static boolean lock(FileChannel file) throws IOException {
        try {
            return file.tryLock() != null;
        } catch (OverlappingFileLockException heldByThisProcess) {
            return false;
        }
    }

    @Override
    public void close() {
        try {
            lockFile.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
