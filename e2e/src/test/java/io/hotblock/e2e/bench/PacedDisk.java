package io.hotblock.e2e.bench;

import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** A simulated hard disk, served by NBD's old handshake: one request at a time, 4 ms for a seek, and 150 MB/s. */
final class PacedDisk {
    private static final long SEEK_NANOS = 4_000_000;
    private static final double BYTES_PER_NANO = 0.15;

    private static final long NBD_MAGIC = 0x4e42444d41474943L;
    private static final long OLD_STYLE = 0x00420281861253L;
    private static final int HAS_FLAGS_AND_FLUSH = 1 | 4;
    private static final int REPLY_MAGIC = 0x67446698;
    private static final int READ = 0;
    private static final int WRITE = 1;

    private PacedDisk() {}

    /** Returns a file in {@code mountPoint} that is as slow as that. Its data lies in {@code store}. */
    static Path mount(Cleanup cleanup, Path store, Path mountPoint) throws Exception {
        var listener = cleanup.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        var server = new Thread(() -> {
            try (Socket socket = listener.accept();
                    var file = new RandomAccessFile(store.toFile(), "rw")) {
                socket.setTcpNoDelay(true);
                serve(socket, file);
            } catch (IOException e) {
                // Unmounting ends the connection. Any earlier failure reaches the host as an error.
            }
        });
        server.setDaemon(true);
        server.start();
        return Tools.mountThroughFuse(cleanup, mountPoint, "nbd://127.0.0.1:" + listener.getLocalPort());
    }

    private static void serve(Socket socket, RandomAccessFile file) throws IOException {
        var in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        var out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        out.writeLong(NBD_MAGIC);
        out.writeLong(OLD_STYLE);
        out.writeLong(file.length());
        out.writeInt(HAS_FLAGS_AND_FLUSH);
        out.write(new byte[124]);
        long head = 0;
        while (true) {
            out.flush();
            int command = (int) (in.readLong() & 0xffff);
            long cookie = in.readLong();
            long offset = in.readLong();
            byte[] data = new byte[in.readInt()];
            long doneAt = System.nanoTime();
            if (command == READ || command == WRITE) {
                doneAt += (offset == head ? 0 : SEEK_NANOS) + (long) (data.length / BYTES_PER_NANO);
                head = offset + data.length;
                file.seek(offset);
            }
            out.writeInt(REPLY_MAGIC);
            out.writeInt(0);
            out.writeLong(cookie);
            if (command == WRITE) {
                in.readFully(data);
                file.write(data);
            } else {
                file.readFully(data);
            }
            while (System.nanoTime() < doneAt) {
                LockSupport.parkNanos(doneAt - System.nanoTime());
            }
            out.write(data, 0, command == READ ? data.length : 0);
        }
    }
}
