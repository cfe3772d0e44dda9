package io.hotblock.hosts.iscsi.session;

import java.nio.ByteBuffer;

/** A copy of the basic header of the PDU that is arriving. */
final class Header {
    private static final int IMMEDIATE = 0x40;

    private final ByteBuffer bytes = ByteBuffer.allocate(Wire.HEADER_BYTES);

    void copyFrom(ByteBuffer source, int at) {
        for (int i = 0; i < Wire.HEADER_BYTES; i += Long.BYTES) {
            bytes.putLong(i, source.getLong(at + i));
        }
    }

    byte[] toArray() {
        return bytes.array().clone();
    }

    int opcode() {
        return bytes.get(0) & 0x3f;
    }

    boolean isImmediate() {
        return (bytes.get(0) & IMMEDIATE) != 0;
    }

    int flags() {
        return Byte.toUnsignedInt(bytes.get(1));
    }

    boolean isFinal() {
        return (flags() & Wire.FINAL) != 0;
    }

    /** The function of a task management request, or the reason of a logout. */
    int function() {
        return flags() & ~Wire.FINAL;
    }

    int additionalBytes() {
        return Byte.toUnsignedInt(bytes.get(4)) * Integer.BYTES;
    }

    int dataBytes() {
        return bytes.getInt(4) & 0xff_ffff;
    }

    int word(int at) {
        return bytes.getInt(at);
    }

    long doubleWord(int at) {
        return bytes.getLong(at);
    }
}
