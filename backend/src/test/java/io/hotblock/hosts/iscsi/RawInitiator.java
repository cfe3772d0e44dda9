package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32C;

/** An initiator that sends exactly what it is told to, and checks the numbering and digests of what comes back. */
public final class RawInitiator implements AutoCloseable {
    public static final int NOP_OUT = 0x00;
    public static final int COMMAND = 0x01;
    public static final int TASK_MANAGEMENT = 0x02;
    public static final int TEXT = 0x04;
    public static final int DATA_OUT = 0x05;
    public static final int LOGOUT = 0x06;
    public static final int IMMEDIATE = 0x40;
    public static final int NOP_IN = 0x20;
    public static final int RESPONSE = 0x21;
    public static final int DATA_IN = 0x25;
    public static final int R2T = 0x31;
    public static final int REJECT = 0x3f;

    public static final int FINAL = 0x80;
    public static final int READS = 0x40;
    public static final int WRITES = 0x20;
    public static final byte[] NONE = new byte[0];

    private static final int SEGMENT_BYTES = 256 << 10;

    /** A header, and the data after it. */
    public static final class Pdu {
        public final ByteBuffer header = ByteBuffer.allocate(48);
        public byte[] data = NONE;

        public int opcode() {
            return header.get(0) & 0x3f;
        }

        public int flags() {
            return header.get(1) & 0xff;
        }

        public int tag() {
            return word(16);
        }

        public int word(int at) {
            return header.getInt(at);
        }

        public Pdu with(int at, int word) {
            header.putInt(at, word);
            return this;
        }
    }

    /** How a command ended. {@code sense} is the key, code and qualifier, such as 0x052400, or 0. */
    public static final class Result {
        public int status;
        public int sense;
        public byte[] data;

        public byte[] good() {
            assertThat(status).as("status, with sense %06x", sense).isZero();
            return data;
        }
    }

    public int cmdSn = 0x7fff_fff0;
    public int maxCmdSn;

    private final Socket socket;
    private final DataInputStream in;
    private final Map<String, String> agreed = new HashMap<>();
    private int statSn;
    private int tags;
    private boolean digests;

    /** Logs in without CHAP. {@code keys} are such as "MaxBurstLength=4096". Digests come as both or none. */
    public RawInitiator(String iscsiUrl, String initiatorName, int isid, String... keys) throws IOException {
        URI url = URI.create(iscsiUrl);
        socket = new Socket(url.getHost(), url.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        String target = url.getPath().substring(1, url.getPath().lastIndexOf('/'));
        logIn(0x81, isid, "InitiatorName=" + initiatorName, "TargetName=" + target, "AuthMethod=None");
        logIn(0x87, isid, keys);
        digests = "CRC32C".equals(agreed.get("HeaderDigest"));
    }

    private void logIn(int stages, int isid, String... keys) throws IOException {
        Pdu login = request(IMMEDIATE | 0x03, stages)
                .with(8, 0x8000_0000)
                .with(12, isid << 16)
                .with(16, 0);
        login.data = keys.length == 0 ? NONE : (String.join("\0", keys) + "\0").getBytes(UTF_8);
        Pdu reply = send(login).receive();
        assertThat(reply.word(36) >>> 16).as("login status").isZero();
        assertThat(reply.flags()).isEqualTo(stages);
        for (String pair : new String(reply.data, UTF_8).split("\0", -1)) {
            String[] parts = pair.split("=", 2);
            agreed.put(parts[0], parts[parts.length - 1]);
        }
    }

    /** Takes the next tag and, unless it is immediate, the next number. */
    public Pdu request(int opcode, int flags) {
        Pdu pdu = new Pdu().with(16, ++tags).with(24, (opcode & IMMEDIATE) != 0 ? cmdSn : cmdSn++);
        pdu.header.put(0, (byte) opcode).put(1, (byte) flags);
        return pdu.with(28, statSn);
    }

    public Pdu command(int flags, byte[] cdb, int expectedBytes, byte[] immediateData) {
        Pdu pdu = request(COMMAND, FINAL | flags).with(20, expectedBytes);
        pdu.header.put(32, cdb);
        pdu.data = immediateData;
        return pdu;
    }

    public static Pdu dataOut(Pdu r2t, int dataSn, int offset, byte[] data, boolean isFinal) {
        Pdu pdu = new Pdu()
                .with(16, r2t.tag())
                .with(20, r2t.word(20))
                .with(36, dataSn)
                .with(40, offset);
        pdu.header.put(0, (byte) DATA_OUT).put(1, (byte) (isFinal ? FINAL : 0));
        pdu.data = data;
        return pdu;
    }

    public static byte[] cdb16(int opcode, long lba, int blocks) {
        return ByteBuffer.allocate(16)
                .put(0, (byte) opcode)
                .putLong(2, lba)
                .putInt(10, blocks)
                .array();
    }

    public Result read(long lba, int lengthBytes) throws IOException {
        return run(cdb16(0x88, lba, lengthBytes / 512), NONE, lengthBytes);
    }

    public Result write(long lba, byte[] data) throws IOException {
        return run(cdb16(0x8a, lba, data.length / 512), data, 0);
    }

    /** Clears unit attentions. */
    public RawInitiator ready() throws IOException {
        Result result;
        do {
            result = run(new byte[6], NONE, 0);
        } while (result.sense >> 16 == 6);
        result.good();
        return this;
    }

    /** One whole command, with nothing else in flight. */
    public Result run(byte[] cdb, byte[] out, int inBytes) throws IOException {
        int firstBytes = "No".equals(agreed.get("ImmediateData"))
                ? 0
                : Integer.parseInt(agreed.getOrDefault("FirstBurstLength", "65536"));
        int flags = out.length > 0 ? WRITES : inBytes > 0 ? READS : 0;
        send(command(flags, cdb, Math.max(out.length, inBytes), Arrays.copyOf(out, Math.min(out.length, firstBytes))));
        var data = new ByteArrayOutputStream();
        while (true) {
            Pdu pdu = receive();
            if (pdu.opcode() == R2T) {
                supply(pdu, out);
                continue;
            }
            if (pdu.opcode() == DATA_IN) {
                assertThat(pdu.word(40)).isEqualTo(data.size());
                data.writeBytes(pdu.data);
            }
            if (pdu.opcode() != DATA_IN || (pdu.flags() & 1) != 0) {
                Result result = resultOf(pdu);
                result.data = data.toByteArray();
                return result;
            }
        }
    }

    public static Result resultOf(Pdu pdu) {
        assertThat(pdu.opcode()).isIn(RESPONSE, DATA_IN);
        Result result = new Result();
        result.status = pdu.header.get(3);
        if (pdu.opcode() == RESPONSE && pdu.data.length > 0) {
            ByteBuffer sense = ByteBuffer.wrap(pdu.data);
            boolean isFixed = (sense.get(2) & 0x7e) == 0x70;
            result.sense = (sense.get(isFixed ? 4 : 3) & 0xf) << 16 | (sense.getShort(isFixed ? 14 : 4) & 0xffff);
        }
        return result;
    }

    /** Answers an R2T from the command's whole data. */
    public void supply(Pdu r2t, byte[] out) throws IOException {
        int end = r2t.word(40) + r2t.word(44);
        for (int at = r2t.word(40), dataSn = 0; at < end; at += SEGMENT_BYTES, dataSn++) {
            int to = Math.min(end, at + SEGMENT_BYTES);
            send(dataOut(r2t, dataSn, at, Arrays.copyOfRange(out, at, to), to == end));
        }
    }

    public byte[] encode(Pdu pdu) {
        pdu.header.putInt(4, pdu.data.length);
        var bytes = new ByteArrayOutputStream();
        for (byte[] part : new byte[][] {pdu.header.array(), Arrays.copyOf(pdu.data, (pdu.data.length + 3) & ~3)}) {
            bytes.writeBytes(part);
            bytes.writeBytes(digests && part.length > 0 ? digestOf(part) : NONE);
        }
        return bytes.toByteArray();
    }

    public RawInitiator send(Pdu pdu) throws IOException {
        return send(encode(pdu));
    }

    public RawInitiator send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        return this;
    }

    public Pdu receive() throws IOException {
        Pdu pdu = new Pdu();
        pdu.header.put(0, readChecked(48));
        int dataBytes = pdu.word(4);
        pdu.data = dataBytes == 0 ? NONE : Arrays.copyOf(readChecked((dataBytes + 3) & ~3), dataBytes);
        maxCmdSn = pdu.word(32);
        boolean isNotice = pdu.opcode() == NOP_IN && pdu.tag() == -1;
        if (pdu.opcode() == DATA_IN ? (pdu.flags() & 1) != 0 : pdu.opcode() != R2T && !isNotice) {
            assertThat(pdu.opcode() == 0x23 || pdu.word(24) == statSn)
                    .as("StatSN follows on")
                    .isTrue();
            statSn = pdu.word(24) + 1;
        }
        return pdu;
    }

    /** Says that nothing more will come. */
    public RawInitiator stopSending() throws IOException {
        socket.shutdownOutput();
        return this;
    }

    /** Reads to the end of the connection, and returns how many bytes that was. */
    public long awaitEnd() throws IOException {
        try {
            return in.transferTo(OutputStream.nullOutputStream());
        } catch (SocketException reset) {
            return 0;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private byte[] readChecked(int lengthBytes) throws IOException {
        byte[] bytes = new byte[lengthBytes];
        in.readFully(bytes);
        if (digests) {
            assertThat(in.readNBytes(4)).as("digest").isEqualTo(digestOf(bytes));
        }
        return bytes;
    }

    static byte[] digestOf(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return ByteBuffer.allocate(4)
                .putInt(Integer.reverseBytes((int) crc.getValue()))
                .array();
    }
}
