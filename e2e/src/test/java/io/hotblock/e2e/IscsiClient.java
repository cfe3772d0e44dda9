package io.hotblock.e2e;

import static io.hotblock.e2e.IscsiPdus.FINAL;
import static io.hotblock.e2e.IscsiPdus.IMMEDIATE;
import static io.hotblock.e2e.IscsiPdus.SEGMENT_BYTES;
import static io.hotblock.e2e.Ledger.SECTOR_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.IscsiPdus.Pdu;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/**
 * A small initiator that can abort a command or vanish at a chosen moment, which no packaged tool does. Its caller
 * keeps within the target's window of 128 commands.
 */
public final class IscsiClient implements BlockClient {
    private static final int READS = 0x40;
    private static final int WRITES = 0x20;
    private static final int SIMPLE_TASK = 0x01;

    private static final int TEST_UNIT_READY = 0x00;
    private static final int READ_10 = 0x28;
    private static final int WRITE_10 = 0x2a;
    private static final int SYNCHRONIZE_CACHE_10 = 0x35;
    private static final int WRITE_SAME_10 = 0x41;
    private static final int UNMAP = 0x42;
    private static final int FUA = 0x08;

    private final HostSocket socket;
    private final IscsiPdus pdus;
    private final Map<Integer, byte[]> buffersByTag = new HashMap<>();

    /** Asks to log in. A second login with the same {@code isid} replaces the session of the first. */
    public IscsiClient(String url, int isid) throws IOException {
        URI uri = URI.create(url);
        socket = new HostSocket(uri);
        pdus = new IscsiPdus(socket);
        byte[] keys = String.join(
                        "\0",
                        "InitiatorName=iqn.2026-01.test.hotblock:e2e",
                        "SessionType=Normal",
                        "TargetName=" + uri.getPath().split("/", -1)[1],
                        "MaxRecvDataSegmentLength=" + SEGMENT_BYTES,
                        "")
                .getBytes(UTF_8);
        int operationalToFullFeature = 0x87;
        sendNow(
                pdus.header(IMMEDIATE | IscsiPdus.LOGIN, operationalToFullFeature)
                        .putInt(10, isid),
                keys);
    }

    /** Also clears the unit attention with which a session may begin. */
    public void awaitLogin() throws IOException {
        assertThat(pdus.receive(IscsiPdus.LOGIN_RESPONSE).header().getShort(36))
                .as("the status of the login")
                .isZero();
        start(cdb(TEST_UNIT_READY, 0, 0), 0, new byte[0]);
        buffersByTag.remove(pdus.receive(IscsiPdus.SCSI_RESPONSE).tag());
    }

    @Override
    public long startRead(long offsetBytes, byte[] into) throws IOException {
        return start(cdb(READ_10, offsetBytes, into.length), READS, into);
    }

    @Override
    public long startWrite(long offsetBytes, byte[] data, boolean durably) throws IOException {
        return start(cdb(WRITE_10, offsetBytes, data.length).put(1, (byte) (durably ? FUA : 0)), WRITES, data);
    }

    /** Sends a durable write to the first sectors at once, and returns its tag. */
    int startWrite(byte[] data) throws IOException {
        startWrite(0, data, true);
        send();
        return pdus.lastTag();
    }

    void awaitWrite() throws IOException {
        assertThat(nextReply()).as("the tag of the reply").isEqualTo(pdus.lastTag());
    }

    @Override
    public long startZeroing(long offsetBytes, int lengthBytes) throws IOException {
        return start(cdb(WRITE_SAME_10, offsetBytes, lengthBytes), WRITES, new byte[SECTOR_BYTES]);
    }

    @Override
    public long startDiscard(long offsetBytes, int lengthBytes) throws IOException {
        ByteBuffer oneRange = ByteBuffer.allocate(24)
                .putShort(0, (short) 22)
                .putShort(2, (short) 16)
                .putLong(8, offsetBytes / SECTOR_BYTES)
                .putInt(16, lengthBytes / SECTOR_BYTES);
        return start(cdb(UNMAP, 0, 0).putShort(7, (short) oneRange.capacity()), WRITES, oneRange.array());
    }

    @Override
    public long startFlush() throws IOException {
        return start(cdb(SYNCHRONIZE_CACHE_10, 0, 0), 0, new byte[0]);
    }

    /** Any command that reads exactly {@code into}. */
    public long startReading(byte[] cdb, byte[] into) throws IOException {
        return start(ByteBuffer.wrap(cdb), READS, into);
    }

    /** Any command that takes parameters. */
    public long startWriting(byte[] cdb, byte[] parameters) throws IOException {
        return start(ByteBuffer.wrap(cdb), WRITES, parameters);
    }

    @Override
    public void send() throws IOException {
        socket.send();
    }

    @Override
    public long nextReply() throws IOException {
        Pdu pdu;
        do {
            pdu = pdus.receive();
            byte[] buffer = buffersByTag.get(pdu.tag());
            if (buffer == null) {
                throw unexpected(pdu);
            }
            switch (pdu.opcode()) {
                case IscsiPdus.READY_TO_TRANSFER -> pdus.putSolicited(pdu, buffer);
                case IscsiPdus.DATA_IN ->
                    pdu.data().get(0, buffer, pdu.bufferOffset(), pdu.data().capacity());
                case IscsiPdus.SCSI_RESPONSE -> {}
                default -> throw unexpected(pdu);
            }
        } while (!pdu.hasStatus());
        boolean failed = pdu.header().getShort(2) != 0;
        boolean hasResidue = pdu.header().getInt(44) != 0;
        if (failed || hasResidue) {
            throw unexpected(pdu);
        }
        buffersByTag.remove(pdu.tag());
        return pdu.tag();
    }

    /** The tag is that of the latest command. */
    void startAbort(int tag) throws IOException {
        int abortTask = 1;
        sendNow(
                pdus.header(IMMEDIATE | IscsiPdus.TASK_MANAGEMENT, FINAL | abortTask)
                        .putInt(20, tag)
                        .putInt(32, pdus.lastCmdSn()),
                new byte[0]);
    }

    /** Returns once the target has read all that was sent, and fails if it has answered any of that. */
    void ping() throws IOException {
        sendNow(pdus.header(IMMEDIATE | IscsiPdus.NOP_OUT, FINAL).putInt(20, -1), new byte[0]);
        pdus.receive(IscsiPdus.NOP_IN);
    }

    boolean hasAnswer() throws IOException {
        return socket.in.available() > 0;
    }

    void awaitHangUp() throws IOException {
        assertThat(socket.in.read()).as("the end of the connection").isEqualTo(-1);
    }

    @Override
    public void vanish(double sentShare) throws IOException {
        socket.resetAfter(sentShare);
    }

    @Override
    public int localPort() {
        return socket.localPort();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private long start(ByteBuffer cdb, int direction, byte[] buffer) throws IOException {
        ByteBuffer header = pdus.header(IscsiPdus.SCSI_COMMAND, FINAL | direction | SIMPLE_TASK)
                .putInt(20, buffer.length)
                .put(32, cdb, 0, cdb.capacity());
        pdus.put(header, buffer, 0, direction == WRITES ? Math.min(buffer.length, SEGMENT_BYTES) : 0);
        buffersByTag.put(pdus.lastTag(), buffer);
        return pdus.lastTag();
    }

    private void sendNow(ByteBuffer header, byte[] data) throws IOException {
        pdus.put(header, data, 0, data.length);
        send();
    }

    private static ByteBuffer cdb(int operation, long offsetBytes, int lengthBytes) {
        return ByteBuffer.allocate(10)
                .put(0, (byte) operation)
                .putInt(2, (int) (offsetBytes / SECTOR_BYTES))
                .putShort(7, (short) (lengthBytes / SECTOR_BYTES));
    }

    private static AssertionError unexpected(Pdu pdu) {
        HexFormat hex = HexFormat.of();
        byte[] sense = pdu.data().array();
        return new AssertionError("A reply has the header %s, and its data begins %s"
                .formatted(hex.formatHex(pdu.header().array()), hex.formatHex(sense, 0, Math.min(sense.length, 32))));
    }
}
