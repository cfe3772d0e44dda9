package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;

/** An initiator's side of iSCSI's framing and numbering, without digests. Offsets are those of RFC 7143, section 11. */
final class IscsiPdus {
    static final int NOP_OUT = 0x00;
    static final int SCSI_COMMAND = 0x01;
    static final int TASK_MANAGEMENT = 0x02;
    static final int LOGIN = 0x03;
    static final int NOP_IN = 0x20;
    static final int SCSI_RESPONSE = 0x21;
    static final int LOGIN_RESPONSE = 0x23;
    static final int DATA_IN = 0x25;
    static final int READY_TO_TRANSFER = 0x31;

    static final int IMMEDIATE = 0x40;
    static final int FINAL = 0x80;
    /** The most data in a PDU, either way. It is also the default first burst. */
    static final int SEGMENT_BYTES = 64 * Tools.KIB;

    private static final int DATA_OUT = 0x05;
    private static final int HAS_STATUS = 0x01;
    private static final int HEADER_BYTES = 48;

    private final HostSocket socket;
    private int cmdSn = 1;
    private int expStatSn;
    private int lastTag;

    record Pdu(ByteBuffer header, ByteBuffer data) {
        int opcode() {
            return header.get(0);
        }

        int tag() {
            return header.getInt(16);
        }

        int bufferOffset() {
            return header.getInt(40);
        }

        boolean hasStatus() {
            return opcode() == DATA_IN ? (header.get(1) & HAS_STATUS) != 0 : opcode() != READY_TO_TRANSFER;
        }
    }

    IscsiPdus(HostSocket socket) {
        this.socket = socket;
    }

    int lastTag() {
        return lastTag;
    }

    int lastCmdSn() {
        return cmdSn - 1;
    }

    /** The header of a new task. */
    ByteBuffer header(int opcode, int flags) {
        return header(opcode, flags, ++lastTag).putInt(24, (opcode & IMMEDIATE) == 0 ? cmdSn++ : cmdSn);
    }

    void put(ByteBuffer header, byte[] data, int from, int lengthBytes) throws IOException {
        byte[] headerBytes = new byte[HEADER_BYTES];
        header.putInt(4, lengthBytes).get(0, headerBytes);
        socket.out.write(headerBytes);
        socket.out.write(data, from, lengthBytes);
        socket.out.write(new byte[padding(lengthBytes)]);
    }

    /** Puts the part of a write's data that an R2T asks for. */
    void putSolicited(Pdu request, byte[] data) throws IOException {
        int end = request.bufferOffset() + request.header().getInt(44);
        int dataSn = 0;
        for (int at = request.bufferOffset(); at < end; at += SEGMENT_BYTES) {
            ByteBuffer header = header(DATA_OUT, at + SEGMENT_BYTES >= end ? FINAL : 0, request.tag())
                    .putInt(20, request.header().getInt(20))
                    .putInt(36, dataSn++)
                    .putInt(40, at);
            put(header, data, at, Math.min(SEGMENT_BYTES, end - at));
        }
    }

    /** Sends what was put, and waits for a PDU. */
    Pdu receive() throws IOException {
        socket.send();
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
        socket.in.readFully(header.array());
        Pdu pdu = new Pdu(header, ByteBuffer.allocate(header.getInt(4)));
        socket.in.readFully(pdu.data().array());
        socket.in.skipNBytes(padding(pdu.data().capacity()));
        if (pdu.hasStatus()) {
            expStatSn = header.getInt(24) + 1;
        }
        return pdu;
    }

    Pdu receive(int opcode) throws IOException {
        Pdu pdu = receive();
        assertThat(pdu.opcode()).as("the opcode of the reply").isEqualTo(opcode);
        return pdu;
    }

    private ByteBuffer header(int opcode, int flags, int tag) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(16, tag)
                .putInt(28, expStatSn);
    }

    private static int padding(int lengthBytes) {
        return -lengthBytes & 3;
    }
}
