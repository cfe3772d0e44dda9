package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;

/** A small NBD client with simple replies. An error reply fails the test; a lost connection is an IOException. */
public final class NbdClient implements AutoCloseable {
    private static final long IHAVEOPT = 0x49484156454f5054L;
    private static final int FIXED_NEWSTYLE_AND_NO_ZEROES = 3;
    private static final int OPT_EXPORT_NAME = 1;
    private static final int GREETING_BYTES = 18;
    private static final int REQUEST_MAGIC = 0x25609513;
    private static final int REPLY_MAGIC = 0x67446698;

    private static final int READ = 0;
    private static final int WRITE = 1;
    private static final int FLUSH = 3;
    private static final int TRIM = 4;
    private static final int WRITE_ZEROES = 6;
    private static final int FUA = 1;

    private final Socket socket;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final long sizeBytes;
    private final Map<Long, byte[]> awaited = new HashMap<>();
    private long nextCookie;

    public NbdClient(String url) throws IOException {
        URI uri = URI.create(url);
        socket = new Socket(uri.getHost(), uri.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(Tools.PATIENCE_SECONDS * 1000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 64 * Tools.KIB));
        out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), 128 * Tools.KIB));
        byte[] name = uri.getPath().substring(1).getBytes(UTF_8);
        in.skipNBytes(GREETING_BYTES);
        out.writeInt(FIXED_NEWSTYLE_AND_NO_ZEROES);
        out.writeLong(IHAVEOPT);
        out.writeInt(OPT_EXPORT_NAME);
        out.writeInt(name.length);
        out.write(name);
        out.flush();
        sizeBytes = in.readLong();
        in.skipNBytes(Short.BYTES);
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    public byte[] read(long offsetBytes, int lengthBytes) throws IOException {
        byte[] data = new byte[lengthBytes];
        await(startRead(offsetBytes, data));
        return data;
    }

    public void write(long offsetBytes, byte[] data, boolean durably) throws IOException {
        await(startWrite(offsetBytes, data, durably));
    }

    public void flush() throws IOException {
        await(start(FLUSH, 0, 0, 0, new byte[0]));
    }

    public void discard(long offsetBytes, int lengthBytes) throws IOException {
        await(start(TRIM, 0, offsetBytes, lengthBytes, new byte[0]));
    }

    public void writeZeroes(long offsetBytes, int lengthBytes) throws IOException {
        await(start(WRITE_ZEROES, 0, offsetBytes, lengthBytes, new byte[0]));
    }

    /** Returns the cookie that {@link #nextReply} gives once {@code into} is filled. */
    public long startRead(long offsetBytes, byte[] into) throws IOException {
        return start(READ, 0, offsetBytes, into.length, into);
    }

    public long startWrite(long offsetBytes, byte[] data, boolean durably) throws IOException {
        long cookie = start(WRITE, durably ? FUA : 0, offsetBytes, data.length, new byte[0]);
        out.write(data);
        return cookie;
    }

    /** Sends the requests that were started. */
    public void send() throws IOException {
        out.flush();
    }

    /** Waits for any request to end, and returns its cookie. */
    public long nextReply() throws IOException {
        send();
        int magic = in.readInt();
        int error = in.readInt();
        long cookie = in.readLong();
        byte[] into = awaited.remove(cookie);
        if (magic != REPLY_MAGIC || into == null || error != 0) {
            throw new AssertionError("A reply has magic %x, cookie %d and error %d".formatted(magic, cookie, error));
        }
        in.readFully(into);
        return cookie;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void await(long cookie) throws IOException {
        while (awaited.containsKey(cookie)) {
            nextReply();
        }
    }

    private long start(int command, int flags, long offsetBytes, int lengthBytes, byte[] into) throws IOException {
        long cookie = nextCookie++;
        awaited.put(cookie, into);
        out.writeInt(REQUEST_MAGIC);
        out.writeShort(flags);
        out.writeShort(command);
        out.writeLong(cookie);
        out.writeLong(offsetBytes);
        out.writeInt(lengthBytes);
        return cookie;
    }
}
