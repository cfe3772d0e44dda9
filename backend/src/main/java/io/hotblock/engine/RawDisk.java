package io.hotblock.engine;

import com.sun.jna.LastErrorException;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongSupplier;

/**
 * A block device or file opened past the engine, for testing the disk itself. Java's own files can neither exclude a
 * mount nor discard. For one thread; every call may block for as long as the disk does.
 */
public final class RawDisk implements AutoCloseable {
    /** Offsets are multiples of this. */
    public static final int ALIGNMENT_BYTES = 4096;

    public static final int MAX_REQUEST_BYTES = 1 << 20;

    private static final int O_RDWR = 2;
    private static final int O_EXCL = 0x80;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_DIRECT = Platform.isARM() ? 0x10000 : Platform.isPPC() ? 0x20000 : 0x4000;
    private static final int LOCK_EX_NB = 6;
    private static final int LOCK_UN = 8;
    private static final int SEEK_END = 2;
    private static final int PUNCH_HOLE_KEEP_SIZE = 3;
    private static final long BLKDISCARD = 0x1277;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    private static final int EBUSY = 16;
    private static final int EOPNOTSUPP = 95;

    private final int descriptor;
    private final Memory memory = new Memory(MAX_REQUEST_BYTES + ALIGNMENT_BYTES);
    private final Pointer buffer = memory.align(ALIGNMENT_BYTES);

    /** A failed system call. */
    public static final class Failure extends IOException {
        private final int errno;

        Failure(int errno) {
            super(C.strerror(errno));
            this.errno = errno;
        }

        /** The disk is mounted, or another has it exclusively. */
        public boolean isBusy() {
            return errno == EBUSY || errno == EAGAIN;
        }
    }

    private RawDisk(Path path, int flags) throws Failure {
        descriptor = (int) call(() -> C.open(path.toString(), flags | O_DIRECT | O_CLOEXEC));
    }

    /** Cannot write, and bars nobody. */
    public static RawDisk forReading(Path path) throws IOException {
        return new RawDisk(path, 0);
    }

    /** Takes the locks that the engine takes, so that nothing can mount or claim it until it is closed. */
    public static RawDisk exclusive(Path path) throws IOException {
        if (!Files.isRegularFile(path)) {
            return new RawDisk(path, O_RDWR | O_EXCL);
        }
        var file = new RawDisk(path, O_RDWR);
        try {
            call(() -> C.flock(file.descriptor, LOCK_EX_NB));
            return file;
        } catch (Failure e) {
            file.close();
            throw e;
        }
    }

    /** Leads this process to the disk that was opened, whatever has taken its path since. */
    public Path handle() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    public long sizeBytes() throws IOException {
        return call(() -> C.lseek(descriptor, 0, SEEK_END));
    }

    /** Reads and forgets. Returns false if the disk ends before the range does. */
    public boolean read(long offsetBytes, int lengthBytes) throws IOException {
        long wholePages = (checked(lengthBytes) + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
        for (long done = 0; done < lengthBytes; ) {
            long from = done;
            // A read that meets an error half way may be cut short; the next one then reports it.
            long count = call(() -> C.pread(descriptor, buffer, wholePages - from, offsetBytes + from));
            if (count == 0) {
                return false;
            }
            done += count;
        }
        return true;
    }

    /** Durably. The length is a multiple of the sector size. */
    public void zero(long offsetBytes, long lengthBytes) throws IOException {
        memory.clear();
        for (long done = 0; done < lengthBytes; ) {
            long from = done;
            long count = Math.min(MAX_REQUEST_BYTES, lengthBytes - from);
            done += call(() -> C.pwrite(descriptor, buffer, count, offsetBytes + from));
        }
        call(() -> C.fdatasync(descriptor));
    }

    /** Returns false if the disk cannot. */
    public boolean discard(long offsetBytes, long lengthBytes) throws IOException {
        try {
            call(() -> Files.isRegularFile(handle())
                    ? C.fallocate(descriptor, PUNCH_HOLE_KEEP_SIZE, offsetBytes, lengthBytes)
                    : C.ioctl(descriptor, BLKDISCARD, new long[] {offsetBytes, lengthBytes}));
            return true;
        } catch (Failure e) {
            if (e.errno == EOPNOTSUPP) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        try {
            // A child process that is being started holds a copy of the descriptor, and would keep the lock.
            C.flock(descriptor, LOCK_UN);
        } finally {
            C.close(descriptor);
            memory.close();
        }
    }

    private static long checked(int lengthBytes) {
        if (lengthBytes < 0 || lengthBytes > MAX_REQUEST_BYTES) {
            throw new IllegalArgumentException("A read of " + lengthBytes + " bytes");
        }
        return lengthBytes;
    }

    private static long call(LongSupplier systemCall) throws Failure {
        while (true) {
            try {
                return systemCall.getAsLong();
            } catch (LastErrorException e) {
                if (e.getErrorCode() != EINTR) {
                    throw new Failure(e.getErrorCode());
                }
            }
        }
    }

    private static final class C {
        static {
            Native.register(C.class, Platform.C_LIBRARY_NAME);
        }

        static native int open(String path, int flags) throws LastErrorException;

        static native int close(int descriptor);

        static native int flock(int descriptor, int operation) throws LastErrorException;

        static native long lseek(int descriptor, long offset, int whence) throws LastErrorException;

        static native long pread(int descriptor, Pointer buffer, long count, long offset) throws LastErrorException;

        static native long pwrite(int descriptor, Pointer buffer, long count, long offset) throws LastErrorException;

        static native int fdatasync(int descriptor) throws LastErrorException;

        static native int fallocate(int descriptor, int mode, long offset, long length) throws LastErrorException;

        static native int ioctl(int descriptor, long request, long[] range) throws LastErrorException;

        static native String strerror(int errno);
    }
}
