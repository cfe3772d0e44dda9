package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;

/** A small NBD client with simple replies. */
public final class NbdClient implements BlockClient {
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

    private final HostSocket socket;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final long sizeBytes;
    private final Map<Long, byte[]> awaited = new HashMap<>();
    private long nextCookie;

    public NbdClient(String url) throws IOException {
        URI uri = URI.create(url);
        socket = new HostSocket(uri);
        in = socket.in;
        out = socket.out;
        byte[] name = uri.getPath().substring(1).getBytes(UTF_8);
        in.skipNBytes(GREETING_BYTES);
        out.writeInt(FIXED_NEWSTYLE_AND_NO_ZEROES);
        out.writeLong(IHAVEOPT);
        out.writeInt(OPT_EXPORT_NAME);
        out.writeInt(name.length);
        out.write(name);
        socket.send();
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
        await(startFlush());
    }

    public void discard(long offsetBytes, int lengthBytes) throws IOException {
        await(startDiscard(offsetBytes, lengthBytes));
    }

    public void writeZeroes(long offsetBytes, int lengthBytes) throws IOException {
        await(startZeroing(offsetBytes, lengthBytes));
    }

    @Override
    public long startRead(long offsetBytes, byte[] into) throws IOException {
        return start(READ, 0, offsetBytes, into.length, into);
    }

    @Override
    public long startWrite(long offsetBytes, byte[] data, boolean durably) throws IOException {
        long cookie = start(WRITE, durably ? FUA : 0, offsetBytes, data.length, new byte[0]);
        out.write(data);
        return cookie;
    }

    @Override
    public long startZeroing(long offsetBytes, int lengthBytes) throws IOException {
        return start(WRITE_ZEROES, 0, offsetBytes, lengthBytes, new byte[0]);
    }

    @Override
    public long startDiscard(long offsetBytes, int lengthBytes) throws IOException {
        return start(TRIM, 0, offsetBytes, lengthBytes, new byte[0]);
    }

    @Override
    public long startFlush() throws IOException {
        return start(FLUSH, 0, 0, 0, new byte[0]);
    }

    @Override
    public void send() throws IOException {
        socket.send();
    }

    @Override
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
