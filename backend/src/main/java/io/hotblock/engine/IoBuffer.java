package io.hotblock.engine;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Off-heap memory, aligned for direct I/O. It comes from a {@link BufferPool} holding whatever its
 * last user left in it, and may go back to any loop's pool.
 */
public final class IoBuffer {
    static final int ALIGNMENT_BYTES = 4096;

    private static final int MADV_DONTNEED = 4;

    static {
        Native.register(IoBuffer.class, Platform.C_LIBRARY_NAME);
    }

    private final long address;
    private final ByteBuffer bytes;

    /** Its pool's count of trims when it last came back. */
    int idleSince;

    IoBuffer(int capacityBytes) {
        address = aligned_alloc(ALIGNMENT_BYTES, capacityBytes);
        if (address == 0) {
            throw new IllegalStateException("No memory is left for " + capacityBytes + " bytes of I/O");
        }
        bytes = new Pointer(address).getByteBuffer(0, capacityBytes);
    }

    public long address() {
        return address;
    }

    public int capacityBytes() {
        return bytes.capacity();
    }

    /** The one view of this memory, for absolute access. Whoever reads numbers sets its order. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Fills part of this buffer from other memory, which the caller must know to be alive. */
    public void copyFrom(long sourceAddress, int atBytes, int lengthBytes) {
        Objects.checkFromIndexSize(atBytes, lengthBytes, capacityBytes());
        memcpy(address + atBytes, sourceAddress, lengthBytes);
    }

    void free() {
        // The C library would keep the pages for as long as any neighbour of theirs is in use.
        madvise(address, capacityBytes(), MADV_DONTNEED);
        free(address);
    }

    private static native void free(long address);

    private static native void madvise(long address, long lengthBytes, int advice);

    private static native void memcpy(long to, long from, long lengthBytes);

    private static native long aligned_alloc(long alignmentBytes, long sizeBytes);
}
