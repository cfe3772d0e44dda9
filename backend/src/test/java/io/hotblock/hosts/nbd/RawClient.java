package io.hotblock.hosts.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;

/**
 * Speaks NBD byte by byte, rightly or wrongly. Its numbers come from the protocol's document, not from the server's
 * code. Messages gather until {@link #send}.
 */
public final class RawClient implements AutoCloseable {
    public static final int OPT_EXPORT_NAME = 1;
    public static final int OPT_ABORT = 2;
    public static final int OPT_LIST = 3;
    public static final int OPT_STARTTLS = 5;
    public static final int OPT_INFO = 6;
    public static final int OPT_GO = 7;
    public static final int OPT_STRUCTURED_REPLY = 8;
    public static final int OPT_LIST_META_CONTEXT = 9;
    public static final int OPT_SET_META_CONTEXT = 10;

    public static final int ACK = 1;
    public static final int SERVER = 2;
    public static final int INFO = 3;
    public static final int ERR_UNSUP = (1 << 31) + 1;
    public static final int ERR_POLICY = (1 << 31) + 2;
    public static final int ERR_INVALID = (1 << 31) + 3;
    public static final int ERR_TLS_REQD = (1 << 31) + 5;
    public static final int ERR_UNKNOWN = (1 << 31) + 6;
    public static final int ERR_TOO_BIG = (1 << 31) + 9;

    public static final int READ = 0;
    public static final int WRITE = 1;
    public static final int DISC = 2;
    public static final int FLUSH = 3;
    public static final int TRIM = 4;
    public static final int WRITE_ZEROES = 6;
    public static final int BLOCK_STATUS = 7;

    public static final int FUA = 1;
    public static final int NO_HOLE = 2;
    public static final int DF = 4;
    public static final int REQ_ONE = 8;
    public static final int FAST_ZERO = 16;

    public static final int EPERM = 1;
    public static final int EINVAL = 22;
    public static final int ENOSPC = 28;
    public static final int ENOTSUP = 95;

    public record OptionReply(int option, int type, ByteBuffer data) {}

    public record SimpleReply(int error, long cookie) {}

    public record Chunk(int flags, int type, long cookie, ByteBuffer data) {}

    private final Socket tcp;
    private Socket socket;
    private DataInputStream in;
    private final ByteArrayOutputStream gathered = new ByteArrayOutputStream();
    private final DataOutputStream out = new DataOutputStream(gathered);

    public RawClient(String from, String server, int port) throws IOException {
        tcp = new Socket(InetAddress.getByName(server), port, InetAddress.getByName(from), 0);
        socket = tcp;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    public RawClient greet() throws IOException {
        return greet(3);
    }

    public RawClient greet(int clientFlags) throws IOException {
        assertThat(new String(receive(16), UTF_8)).isEqualTo("NBDMAGICIHAVEOPT");
        assertThat(in.readUnsignedShort()).isEqualTo(3);
        out.writeInt(clientFlags);
        return this;
    }

    /** Turns to TLS of a version such as "TLSv1.3". */
    public RawClient startTls(SSLContext trust, String version) throws IOException {
        option(OPT_STARTTLS).awaitAck();
        var secure = (SSLSocket)
                trust.getSocketFactory().createSocket(tcp, tcp.getInetAddress().getHostAddress(), tcp.getPort(), true);
        secure.setEnabledProtocols(new String[] {version});
        secure.startHandshake();
        socket = secure;
        in = new DataInputStream(secure.getInputStream());
        return this;
    }

    /** In TLS 1.3 this updates the keys of both sides, and in TLS 1.2 it renegotiates. */
    public void rekey() throws IOException {
        ((SSLSocket) socket).startHandshake();
    }

    /** The connection beneath TLS. */
    public Socket tcp() {
        return tcp;
    }

    /** Returns what has gathered, in place of sending it. */
    public byte[] takeGathered() {
        byte[] all = gathered.toByteArray();
        gathered.reset();
        return all;
    }

    /** Says that it will send no more: with close_notify where there is TLS. */
    public void endOutput() throws IOException {
        socket.shutdownOutput();
    }

    public RawClient optionHeader(int option, int lengthBytes) throws IOException {
        out.writeBytes("IHAVEOPT");
        out.writeInt(option);
        out.writeInt(lengthBytes);
        return this;
    }

    public RawClient option(int option, byte... data) throws IOException {
        return optionHeader(option, data.length).bytes(data);
    }

    /** INFO or GO, with no requests for information. */
    public RawClient info(int option, String name) throws IOException {
        byte[] text = name.getBytes(UTF_8);
        return option(
                option,
                ByteBuffer.allocate(text.length + 6)
                        .putInt(text.length)
                        .put(text)
                        .array());
    }

    /** Lists or selects metadata contexts. */
    public RawClient contexts(int option, String name, String... queries) throws IOException {
        ByteBuffer data = ByteBuffer.allocate(8192);
        data.putInt(name.length()).put(name.getBytes(UTF_8)).putInt(queries.length);
        for (String query : queries) {
            data.putInt(query.length()).put(query.getBytes(UTF_8));
        }
        return option(option, Arrays.copyOf(data.array(), data.position()));
    }

    public RawClient go(String name) throws IOException {
        return info(OPT_GO, name).awaitAck();
    }

    public RawClient awaitAck() throws IOException {
        OptionReply reply = optionReply();
        while (reply.type() == INFO) {
            reply = optionReply();
        }
        assertThat(reply.type()).as(UTF_8.decode(reply.data()).toString()).isEqualTo(ACK);
        return this;
    }

    public OptionReply optionReply() throws IOException {
        send();
        assertThat(in.readLong()).isEqualTo(0x3e889045565a9L);
        return new OptionReply(in.readInt(), in.readInt(), ByteBuffer.wrap(receive(in.readInt())));
    }

    public RawClient request(int command, int flags, long cookie, long offsetBytes, int lengthBytes)
            throws IOException {
        out.writeInt(0x25609513);
        out.writeShort(flags);
        out.writeShort(command);
        out.writeLong(cookie);
        out.writeLong(offsetBytes);
        out.writeInt(lengthBytes);
        return this;
    }

    public RawClient bytes(byte[] data) throws IOException {
        out.write(data);
        return this;
    }

    public RawClient send() throws IOException {
        return sendInPieces(Integer.MAX_VALUE);
    }

    public RawClient sendInPieces(int pieceBytes) throws IOException {
        ByteBuffer all = ByteBuffer.wrap(takeGathered());
        while (all.hasRemaining()) {
            int lengthBytes = Math.min(pieceBytes, all.remaining());
            socket.getOutputStream().write(all.array(), all.position(), lengthBytes);
            all.position(all.position() + lengthBytes);
        }
        return this;
    }

    public SimpleReply simpleReply() throws IOException {
        assertThat(in.readInt()).isEqualTo(0x67446698);
        return new SimpleReply(in.readInt(), in.readLong());
    }

    public Chunk chunk() throws IOException {
        assertThat(in.readInt()).isEqualTo(0x668e33ef);
        return new Chunk(
                in.readUnsignedShort(), in.readUnsignedShort(), in.readLong(), ByteBuffer.wrap(receive(in.readInt())));
    }

    public byte[] receive(int lengthBytes) throws IOException {
        byte[] data = new byte[lengthBytes];
        in.readFully(data);
        return data;
    }

    /** Sends a request without a payload, and returns the error in its reply. */
    public int call(int command, int flags, long offsetBytes, int lengthBytes) throws IOException {
        return request(command, flags, ~offsetBytes, offsetBytes, lengthBytes).errorOf(~offsetBytes);
    }

    public int write(long offsetBytes, byte[] data) throws IOException {
        return request(WRITE, 0, offsetBytes, offsetBytes, data.length)
                .bytes(data)
                .errorOf(offsetBytes);
    }

    public byte[] read(long offsetBytes, int lengthBytes) throws IOException {
        assertThat(call(READ, 0, offsetBytes, lengthBytes)).isZero();
        return receive(lengthBytes);
    }

    public int errorOf(long cookie) throws IOException {
        SimpleReply reply = send().simpleReply();
        assertThat(reply.cookie()).isEqualTo(cookie);
        return reply.error();
    }

    public void disconnect() throws IOException {
        assertThat(request(DISC, 0, 0, 0, 0).isHungUp()).isTrue();
    }

    /** Sends what has gathered, then waits for one more byte or the end. */
    public boolean isHungUp() throws IOException {
        try {
            send();
            return in.read() < 0;
        } catch (SocketException | SSLException broken) {
            return true;
        }
    }

    /** Leaves with a reset, as a host that crashed and came back would. */
    public void vanish() throws IOException {
        tcp.setSoLinger(true, 0);
        tcp.close();
    }

    @Override
    public void close() throws IOException {
        tcp.close();
    }
}
