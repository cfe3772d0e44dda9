package io.hotblock.hosts.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/** An initiator that says exactly what it is told to, up to the end of a login or through a discovery session. */
final class LoginClient implements AutoCloseable {
    static final String NAME = "iqn.2001-04.com.example:host";
    static final long ISID = 0x800000010203L;

    // The second byte of a login request.
    static final int IN_SECURITY = 0x00;
    static final int TO_OPERATIONAL = 0x81;
    static final int IN_OPERATIONAL = 0x04;
    static final int TO_FULL_FEATURE = 0x87;
    static final int CONTINUE = 0x40;
    static final int FINAL = 0x80;

    final Socket socket;
    long isid = ISID;
    boolean digests;

    @SuppressWarnings("ArrayRecordComponent") // Responses are never compared.
    record Response(ByteBuffer header, byte[] data) {
        int opcode() {
            return header.get(0);
        }

        int flags() {
            return Byte.toUnsignedInt(header.get(1));
        }

        int status() {
            return header.getShort(36);
        }

        String text() {
            return new String(data, UTF_8);
        }

        List<String> pairs() {
            return text().replace('\0', '\n').lines().toList();
        }

        String value(String key) {
            String pair = pairs().stream()
                    .filter(each -> each.startsWith(key + "="))
                    .findAny()
                    .orElseThrow();
            return pair.substring(key.length() + 1);
        }

        Response ok() {
            assertThat(status()).isZero();
            return this;
        }
    }

    LoginClient(String from, String to, int port) throws IOException {
        socket = new Socket(InetAddress.getByName(to), port, InetAddress.getByName(from), 0);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
    }

    static byte[] text(String... pairs) {
        return pairs.length == 0 ? new byte[0] : (String.join("\0", pairs) + "\0").getBytes(UTF_8);
    }

    /** An immediate request, to be changed and sent. */
    static ByteBuffer header(int opcode, int flags) {
        return ByteBuffer.allocate(48)
                .put(0, (byte) (0x40 | opcode))
                .put(1, (byte) flags)
                .putInt(16, 7)
                .putInt(24, 100);
    }

    ByteBuffer loginHeader(int flags) {
        return header(0x03, flags).putLong(8, isid << 16);
    }

    Response login(int flags, String... pairs) throws IOException {
        return call(loginHeader(flags), text(pairs));
    }

    Response textRequest(int flags, int transferTag, byte[] text) throws IOException {
        return call(header(0x04, flags).putInt(20, transferTag), text);
    }

    Response call(ByteBuffer header, byte[] data) throws IOException {
        send(encode(header, data));
        return receive();
    }

    byte[] encode(ByteBuffer header, byte[] data) {
        byte[] fields = new byte[48];
        header.putInt(4, data.length).get(0, fields);
        byte[] first = sealed(fields);
        byte[] second = sealed(data);
        return ByteBuffer.allocate(first.length + second.length)
                .put(first)
                .put(second)
                .array();
    }

    void send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    Response receive() throws IOException {
        ByteBuffer header = ByteBuffer.wrap(segment(48));
        return new Response(header, segment(header.getInt(4)));
    }

    boolean isHungUp() throws IOException {
        try {
            return socket.getInputStream().read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private byte[] segment(int lengthBytes) throws IOException {
        byte[] wire = new byte[sealed(new byte[lengthBytes]).length];
        new DataInputStream(socket.getInputStream()).readFully(wire);
        byte[] content = Arrays.copyOf(wire, lengthBytes);
        assertThat(wire).as("padding and digest").isEqualTo(sealed(content));
        return content;
    }

    private byte[] sealed(byte[] content) {
        byte[] padded = Arrays.copyOf(content, (content.length + 3) / 4 * 4);
        if (!digests || content.length == 0) {
            return padded;
        }
        CRC32C crc = new CRC32C();
        crc.update(padded);
        return ByteBuffer.allocate(padded.length + 4)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(padded)
                .putInt((int) crc.getValue())
                .array();
    }
}
