package io.hotblock.engine;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Off-heap memory, aligned for direct I/O. It comes from a {@link BufferPool} holding whatever its
 * last user left in it, and may go back to any loop's pool. Its address may change while the engine has it.
 */
public final class IoBuffer {
    static final int ALIGNMENT_BYTES = Pages.PAGE_BYTES;

    static {
        Native.register(IoBuffer.class, Platform.C_LIBRARY_NAME);
    }

    private long address;
    private ByteBuffer bytes;

    /** Its pool's count of trims when it last came back. */
    int idleSince;

    IoBuffer(int capacityBytes) {
        address = Pages.allocate(capacityBytes);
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

    /** Moves to new memory with the same content. Returns the old, which a disk that hangs still uses. */
    IoBuffer moveAway() {
        var other = new IoBuffer(capacityBytes());
        other.copyFrom(address, 0, capacityBytes());
        long newAddress = other.address;
        ByteBuffer newBytes = other.bytes.order(bytes.order());
        other.address = address;
        other.bytes = bytes;
        address = newAddress;
        bytes = newBytes;
        return other;
    }

    void free() {
        Pages.release(address, capacityBytes());
    }

    private static native void memcpy(long to, long from, long lengthBytes);
}
