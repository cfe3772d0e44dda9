package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;

/** As much of an initiator as it takes to abort a command at a chosen moment, which no packaged tool does. */
final class IscsiClient implements AutoCloseable {
    private static final int NOP_OUT = 0x00;
    private static final int SCSI_COMMAND = 0x01;
    private static final int TASK_MANAGEMENT = 0x02;
    private static final int LOGIN = 0x03;
    private static final int IMMEDIATE = 0x40;
    /** What a reply adds to the opcode of its request. */
    private static final int REPLY = 0x20;

    private static final int HEADER_BYTES = 48;
    private static final int SECTOR_BYTES = 512;
    private static final int FINAL = 0x80;
    private static final int SIMPLE_TASK = 0x01;

    private final Socket socket;
    private final DataInputStream in;
    private int cmdSn = 1;
    private int expStatSn;
    private int lastTag;

    /** Asks to log in. A second login with the same {@code isid} replaces the session of the first. */
    IscsiClient(String url, int isid) throws IOException {
        URI uri = URI.create(url);
        socket = new Socket(uri.getHost(), uri.getPort());
        socket.setSoTimeout(Tools.PATIENCE_SECONDS * 1000);
        in = new DataInputStream(socket.getInputStream());
        String keys = "InitiatorName=iqn.2026-01.test.hotblock:e2e\0SessionType=Normal\0TargetName=%s\0"
                .formatted(uri.getPath().split("/", -1)[1]);
        int operationalToFullFeature = 0x87;
        send(header(IMMEDIATE | LOGIN, operationalToFullFeature).putInt(10, isid), keys.getBytes(UTF_8));
    }

    /** Also clears the unit attention with which a session may begin, by TEST UNIT READY. */
    void awaitLogin() throws IOException {
        assertThat(receive(LOGIN).getShort(36)).as("the status of the login").isZero();
        send(header(SCSI_COMMAND, FINAL | SIMPLE_TASK), new byte[0]);
        receive(SCSI_COMMAND);
    }

    /** Sends WRITE(10) with FUA to the first sectors, and returns its tag. The data must fit in one PDU. */
    int startWrite(byte[] data) throws IOException {
        int writes = 0x20;
        ByteBuffer header = header(SCSI_COMMAND, FINAL | writes | SIMPLE_TASK).putInt(20, data.length);
        header.put(32, (byte) 0x2a).put(33, (byte) 0x08).putShort(39, (short) (data.length / SECTOR_BYTES));
        send(header, data);
        return lastTag;
    }

    void awaitWrite() throws IOException {
        assertThat(receive(SCSI_COMMAND).getShort(2))
                .as("the response and status of the write")
                .isZero();
    }

    /** The tag is that of the latest command. */
    void startAbort(int tag) throws IOException {
        int abortTask = 1;
        send(
                header(IMMEDIATE | TASK_MANAGEMENT, FINAL | abortTask)
                        .putInt(20, tag)
                        .putInt(32, cmdSn - 1),
                new byte[0]);
    }

    /** Returns once the target has read all that was sent, and fails if it has answered any of that. */
    void ping() throws IOException {
        send(header(IMMEDIATE | NOP_OUT, FINAL).putInt(20, -1), new byte[0]);
        receive(NOP_OUT);
    }

    boolean hasAnswer() throws IOException {
        return in.available() > 0;
    }

    void awaitHangUp() throws IOException {
        assertThat(in.read()).as("the end of the connection").isEqualTo(-1);
    }

    private ByteBuffer header(int opcode, int flags) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .put(0, (byte) opcode)
                .put(1, (byte) flags)
                .putInt(16, ++lastTag)
                .putInt(24, (opcode & IMMEDIATE) == 0 ? cmdSn++ : cmdSn)
                .putInt(28, expStatSn);
    }

    private void send(ByteBuffer header, byte[] data) throws IOException {
        ByteBuffer pdu = ByteBuffer.allocate(HEADER_BYTES + padded(data.length));
        pdu.put(header).put(data).putInt(4, data.length);
        socket.getOutputStream().write(pdu.array());
    }

    private ByteBuffer receive(int requestOpcode) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
        in.readFully(header.array());
        in.skipNBytes(padded(header.getInt(4)));
        assertThat((int) header.get(0)).as("the opcode of the reply").isEqualTo(REPLY + requestOpcode);
        expStatSn = header.getInt(24) + 1;
        return header;
    }

    private static int padded(int lengthBytes) {
        return (lengthBytes + 3) & ~3;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
