package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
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
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** A simulated hard disk, served by NBD's old handshake: one request at a time, 4 ms for a seek, and 150 MB/s. */
public final class PacedDisk {
    private static final long SEEK_NANOS = 4_000_000;
    private static final double BYTES_PER_NANO = 0.15;

    private static final long NBD_MAGIC = 0x4e42444d41474943L;
    private static final long OLD_STYLE = 0x00420281861253L;
    private static final int HAS_FLAGS_AND_FLUSH = 1 | 4;
    private static final int REPLY_MAGIC = 0x67446698;
    private static final int READ = 0;
    private static final int WRITE = 1;

    /** Longer than a pool waits before it takes itself for idle. */
    private static final long QUIET_NANOS = 6_000_000_000L;

    private final Path file;
    private final AtomicLong movedBytes = new AtomicLong();

    /** When it was last asked for more than the page with which a pool checks its disks. */
    private volatile long usedAtNanos = System.nanoTime();

    /** Its data lies in {@code store}. */
    PacedDisk(Cleanup cleanup, Path store, Path mountPoint) throws Exception {
        var listener = cleanup.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        var server = new Thread(() -> {
            try (Socket socket = listener.accept();
                    var data = new RandomAccessFile(store.toFile(), "rw")) {
                socket.setTcpNoDelay(true);
                serve(socket, data);
            } catch (IOException e) {
                // Unmounting ends the connection. Any earlier failure reaches the host as an error.
            }
        });
        server.setDaemon(true);
        server.start();
        file = Tools.mountThroughFuse(cleanup, mountPoint, "nbd://127.0.0.1:" + listener.getLocalPort());
    }

    /** An empty one of 16 GiB, among the appliance's disks. */
    public static PacedDisk inside(Cleanup cleanup, Appliance appliance, String name) throws Exception {
        Path store = Tools.sparseFile(appliance.diskDir().resolveSibling(name), 16L * 1024 * Tools.MIB);
        return new PacedDisk(cleanup, store, appliance.diskDir().resolve(name));
    }

    /** The file that is as slow as that. */
    public Path file() {
        return file;
    }

    /** Read and written. */
    public long movedBytes() {
        return movedBytes.get();
    }

    /** Returns for how many seconds they went on working. */
    public static double awaitQuiet(List<PacedDisk> disks) throws Exception {
        long startNanos = System.nanoTime();
        LongSupplier busyNanos = () ->
                disks.stream().mapToLong(disk -> disk.usedAtNanos - startNanos).reduce(0, Math::max);
        Tools.waitFor(
                "the disks to go quiet", () -> System.nanoTime() - startNanos - busyNanos.getAsLong() > QUIET_NANOS);
        return busyNanos.getAsLong() / 1e9;
    }

    private void serve(Socket socket, RandomAccessFile file) throws IOException {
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
                movedBytes.addAndGet(data.length);
                if (command == WRITE || data.length > 4 * Tools.KIB) {
                    usedAtNanos = doneAt;
                }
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
