package io.hotblock.export.iscsi;

import java.nio.ByteBuffer;

/** A PDU of a login or of a discovery session (11.2). These are rare and small, so they live on the heap. */
final class Pdu {
    static final int HEADER_BYTES = 48;

    /** What either side may send in one PDU during login (13.12). */
    static final int MAX_DATA_BYTES = 8192;

    static final int NO_TAG = -1;

    /** Final, which in a login is Transit. */
    static final int FINAL = 0x80;

    static final int CONTINUE = 0x40;

    private static final int IMMEDIATE = 0x40;
    private static final int OPCODE_MASK = 0x3f;

    private final ByteBuffer header;
    private final byte[] data;

    Pdu(ByteBuffer header, byte[] data) {
        this.header = header;
        this.data = data;
    }

    /** A response with the fields that all of them share. */
    Pdu reply(int opcode, int flags, byte[] replyData, int statSn, int expCmdSn, int window) {
        ByteBuffer fields = ByteBuffer.allocate(HEADER_BYTES)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(4, replyData.length)
                .putInt(16, taskTag())
                .putInt(24, statSn)
                .putInt(28, expCmdSn)
                .putInt(32, expCmdSn + window - 1);
        return new Pdu(fields, replyData);
    }

    ByteBuffer header() {
        return header;
    }

    byte[] data() {
        return data;
    }

    int opcode() {
        return header.get(0) & OPCODE_MASK;
    }

    boolean isImmediate() {
        return (header.get(0) & IMMEDIATE) != 0;
    }

    int flags() {
        return Byte.toUnsignedInt(header.get(1));
    }

    boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    int taskTag() {
        return header.getInt(16);
    }

    int cmdSn() {
        return header.getInt(24);
    }
}
