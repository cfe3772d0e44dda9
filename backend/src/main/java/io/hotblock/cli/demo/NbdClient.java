package io.hotblock.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** As much of an NBD client as the demo's host needs. A request's cookie is its offset. */
final class NbdClient implements Closeable {
    private static final long INIT_MAGIC = 0x4e42444d41474943L;
    private static final long OPTION_MAGIC = 0x49484156454f5054L;
    private static final int FIXED_NEWSTYLE_NO_ZEROES = 3;
    private static final int OPTION_EXPORT_NAME = 1;
    private static final int REQUEST_MAGIC = 0x25609513;
    private static final int SIMPLE_REPLY_MAGIC = 0x67446698;
    private static final int READ = 0;
    private static final int WRITE = 1;
    private static final int TIMEOUT_MS = 60_000;
    private static final int BUFFER_BYTES = 256 << 10;

    private final Socket socket;
    private final DataInputStream in;
    private final DataOutputStream out;

    NbdClient(int port, String export) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TIMEOUT_MS);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES));
            out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES));
            negotiate(export.getBytes(UTF_8));
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    private void negotiate(byte[] export) throws IOException {
        if (in.readLong() != INIT_MAGIC || in.readLong() != OPTION_MAGIC) {
            throw new IOException("the server does not speak NBD");
        }
        in.skipNBytes(Short.BYTES);
        out.writeInt(FIXED_NEWSTYLE_NO_ZEROES);
        out.writeLong(OPTION_MAGIC);
        out.writeInt(OPTION_EXPORT_NAME);
        out.writeInt(export.length);
        out.write(export);
        out.flush();
        // The export's size and flags.
        in.skipNBytes(Long.BYTES + Short.BYTES);
    }

    void sendRead(long offsetBytes, int lengthBytes) throws IOException {
        send(READ, offsetBytes, lengthBytes);
    }

    void sendWrite(long offsetBytes, byte[] data) throws IOException {
        send(WRITE, offsetBytes, data.length);
        out.write(data);
    }

    private void send(int command, long offsetBytes, int lengthBytes) throws IOException {
        out.writeInt(REQUEST_MAGIC);
        out.writeShort(0);
        out.writeShort(command);
        out.writeLong(offsetBytes);
        out.writeLong(offsetBytes);
        out.writeInt(lengthBytes);
    }

    /** Waits for the next reply, fills {@code data} from it, and returns the offset of its request. */
    long receive(byte[] data) throws IOException {
        // Requests leave together, once the replies that have arrived are used up.
        if (in.available() == 0) {
            out.flush();
        }
        if (in.readInt() != SIMPLE_REPLY_MAGIC) {
            throw new IOException("the server's reply is malformed");
        }
        var error = in.readInt();
        var offsetBytes = in.readLong();
        if (error != 0) {
            throw new IOException("the request at byte %d failed with error %d".formatted(offsetBytes, error));
        }
        in.readFully(data);
        return offsetBytes;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
