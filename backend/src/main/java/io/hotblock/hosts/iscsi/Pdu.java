package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.iscsi.session.Wire;
import java.nio.ByteBuffer;

/** A PDU of a login or of a discovery session (11.2). These are rare and small, so they live on the heap. */
@SuppressWarnings("ArrayRecordComponent") // No two are compared.
record Pdu(ByteBuffer header, byte[] data) {
    /** What either side may send in one PDU during login (13.12). */
    static final int MAX_DATA_BYTES = 8192;

    private static final int IMMEDIATE = 0x40;
    private static final int OPCODE_MASK = 0x3f;

    /** A response with the fields that all of them share. */
    Pdu reply(int opcode, int flags, byte[] replyData, int statSn, int expCmdSn, int window) {
        ByteBuffer fields = ByteBuffer.allocate(Wire.HEADER_BYTES)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(4, replyData.length)
                .putInt(Wire.TASK_TAG_AT, taskTag())
                .putInt(Wire.STAT_SN_AT, statSn)
                .putInt(Wire.EXP_CMD_SN_AT, expCmdSn)
                .putInt(Wire.MAX_CMD_SN_AT, expCmdSn + window - 1);
        return new Pdu(fields, replyData);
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
        return header.getInt(Wire.TASK_TAG_AT);
    }

    int cmdSn() {
        return header.getInt(Wire.CMD_SN_AT);
    }
}
