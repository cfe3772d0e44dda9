package io.hotblock.cli.demo;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A host that reads like a database, mostly from a few hot places, and checks every byte that it gets. */
final class DemoLoad implements AutoCloseable {
    static final int DISK_BYTES = 256 << 20;
    static final String DESCRIPTION = "random 8 KiB reads, 32 at a time, 90% of them within 8 MiB of 256";

    private static final int PAGE_BYTES = 8 << 10;
    private static final int DEPTH = 32;
    private static final double HOT_SHARE = 0.9;
    private static final int EXTENT_BYTES = 1 << 20;
    private static final int HOT_EXTENTS = 8;

    private final NbdClient client;
    private final SplittableRandom random = new SplittableRandom(1);
    private final AtomicLong reads = new AtomicLong();
    private volatile @Nullable String failure;

    private DemoLoad(NbdClient client) {
        this.client = client;
    }

    /** Writes the data that the reads expect. */
    static void fill(int port, String export) throws IOException {
        try (var client = new NbdClient(port, export)) {
            var extent = new byte[EXTENT_BYTES];
            for (long offset = 0; offset < DISK_BYTES; offset += EXTENT_BYTES) {
                client.sendWrite(offset, contentAt(offset, extent));
            }
            for (var replies = 0; replies < DISK_BYTES / EXTENT_BYTES; replies++) {
                client.receive(new byte[0]);
            }
        }
    }

    static DemoLoad start(int port, String export) throws IOException {
        var load = new DemoLoad(new NbdClient(port, export));
        var thread = new Thread(load::run, "demo-workload");
        thread.setDaemon(true);
        thread.start();
        return load;
    }

    long reads() {
        return reads.get();
    }

    /** Why it has ended, if it has. */
    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    private void run() {
        var page = new byte[PAGE_BYTES];
        var expected = new byte[PAGE_BYTES];
        try (client) {
            for (var sent = 1; sent < DEPTH; sent++) {
                client.sendRead(nextOffset(), PAGE_BYTES);
            }
            while (true) {
                client.sendRead(nextOffset(), PAGE_BYTES);
                var offset = client.receive(page);
                if (!Arrays.equals(page, contentAt(offset, expected))) {
                    throw new IOException("the data at byte %d is not what it wrote".formatted(offset));
                }
                reads.incrementAndGet();
            }
        } catch (IOException e) {
            failure = Objects.requireNonNullElse(e.getMessage(), "its connection was closed");
        }
    }

    private long nextOffset() {
        var extents = DISK_BYTES / EXTENT_BYTES;
        // The step is odd, so that the hot extents fall on all of the pool's disks.
        var extent = random.nextDouble() < HOT_SHARE
                ? random.nextLong(HOT_EXTENTS) * (extents / HOT_EXTENTS - 1)
                : random.nextLong(extents);
        return extent * EXTENT_BYTES + random.nextLong(EXTENT_BYTES / PAGE_BYTES) * PAGE_BYTES;
    }

    /** Every eight bytes hold their own offset. */
    private static byte[] contentAt(long offsetBytes, byte[] into) {
        var words = ByteBuffer.wrap(into);
        while (words.hasRemaining()) {
            words.putLong(offsetBytes + words.position());
        }
        return into;
    }

    @Override
    public void close() throws IOException {
        client.close();
    }
}
