package io.hotblock.platform.store;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * A file in the data folder that only takes up room. H2 shuts down at its first failed write, and a start needs the
 * store, so on a full file system the store lives on this room, a step at a time.
 */
public final class SpaceReserve {
    /** The folder of the advisor's samples. They could grow into what is released, so they go first. */
    public static final String SAMPLES = "samples";

    private static final int STEP_BYTES = 1 << 19;
    private static final long BYTES = 32 * STEP_BYTES;

    private final Path dataDir;
    private final Path file;

    public SpaceReserve(Path dataDir) {
        this.dataDir = dataDir;
        file = dataDir.resolve("reserve");
    }

    /** What the file system has left for this user, besides the reserve. */
    long freeBytes() {
        return dataDir.toFile().getUsableSpace();
    }

    /** Fills it up if there is plenty of room. */
    public void refill() throws IOException {
        long missingBytes = BYTES - file.toFile().length();
        if (missingBytes <= 0 || freeBytes() < 2 * BYTES) {
            return;
        }
        // Zeros would take no room where the file system compresses.
        byte[] step = new byte[STEP_BYTES];
        ThreadLocalRandom.current().nextBytes(step);
        try (var out = Files.newOutputStream(file, CREATE, WRITE, APPEND)) {
            for (; missingBytes > 0; missingBytes -= STEP_BYTES) {
                out.write(step);
            }
        }
    }

    /** After an error, ext4 may refuse writes without calling itself read-only. This writes nothing. */
    void requireWritable() throws IOException {
        try {
            FileChannel.open(file, WRITE).close();
        } catch (NoSuchFileException none) {
            // Then the store's next write tells.
        }
    }

    /** For the few small files that a start writes. */
    void makeRoom() {
        if (freeBytes() < STEP_BYTES) {
            release();
        }
    }

    /** Returns false if it has nothing to give. */
    boolean release() {
        Stream.ofNullable(dataDir.resolve(SAMPLES).toFile().listFiles())
                .flatMap(Stream::of)
                .forEach(File::delete);
        if (file.toFile().length() == 0) {
            return false;
        }
        try (var reserve = new RandomAccessFile(file.toFile(), "rw")) {
            reserve.setLength(Math.max(0, reserve.length() - STEP_BYTES));
            // Some file systems free the blocks only when their journal commits.
            reserve.getFD().sync();
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
