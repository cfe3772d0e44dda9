package io.hotblock.platform.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Changes to files that a power cut leaves either whole or undone. */
public final class DurableFiles {
    private DurableFiles() {}

    /** Writes a file that only its owner can read, at no moment anyone else. */
    public static void writeSecret(Path file, String text) throws IOException {
        var draft = file.resolveSibling(file.getFileName() + ".new");
        Files.deleteIfExists(draft);
        createPrivate(draft);
        Files.writeString(draft, text);
        replace(draft, file);
    }

    /** Makes an empty file of mode 0600; fails if there is one. */
    public static void createPrivate(Path file) throws IOException {
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    /** Puts a finished draft in the place of a file. */
    public static void replace(Path draft, Path file) throws IOException {
        sync(draft);
        Files.move(draft, file, ATOMIC_MOVE);
        sync(file.toAbsolutePath().getParent());
    }

    static void sync(Path fileOrFolder) throws IOException {
        try (var channel = FileChannel.open(fileOrFolder)) {
            channel.force(true);
        }
    }
}
