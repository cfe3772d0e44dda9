package io.hotblock.e2e;

import static io.hotblock.e2e.Ledger.SECTOR_BYTES;
import static io.hotblock.e2e.Tools.MIB;

import java.io.IOException;
import java.util.Random;

/** Seeded reads and writes within one region, aligned or not and mostly in a hot eighth, with every read checked. */
final class Workload {
    private static final int[] SECTOR_COUNTS = {1, 3, 8, 8, 16, 16, 33, 200};

    private final long startBytes;
    private final int sizeBytes;
    private final Random dice;
    private final Ledger ledger = new Ledger();
    private long unansweredOffsetBytes;
    private byte[] unanswered;

    /** The region is whole MiB, and holds zeros. */
    Workload(long startBytes, int sizeBytes, long seed) {
        this.startBytes = startBytes;
        this.sizeBytes = sizeBytes;
        dice = new Random(seed);
    }

    void fill(NbdClient client) throws IOException {
        for (long at = startBytes; at < startBytes + sizeBytes; at += MIB) {
            write(client, at, MIB, false);
        }
        client.flush();
    }

    /** With {@code durably}, every write that got its reply must survive anything. */
    void run(NbdClient client, int steps, boolean durably) throws IOException {
        for (int step = 0; step < steps; step++) {
            int count = SECTOR_COUNTS[dice.nextInt(SECTOR_COUNTS.length)];
            int spanSectors = sizeBytes / SECTOR_BYTES / (dice.nextInt(4) == 0 ? 1 : 8);
            int first = dice.nextInt(spanSectors - count + 1) & (dice.nextBoolean() ? ~0 : ~15);
            long offsetBytes = startBytes + (long) first * SECTOR_BYTES;
            if (dice.nextInt(3) == 0) {
                write(client, offsetBytes, count * SECTOR_BYTES, durably);
            } else {
                ledger.check(offsetBytes, client.read(offsetBytes, count * SECTOR_BYTES));
            }
        }
    }

    void checkAll(NbdClient client) throws IOException {
        if (unanswered != null) {
            ledger.settle(unansweredOffsetBytes, unanswered, client.read(unansweredOffsetBytes, unanswered.length));
            unanswered = null;
        }
        for (long at = startBytes; at < startBytes + sizeBytes; at += MIB) {
            ledger.check(at, client.read(at, MIB));
        }
    }

    private void write(NbdClient client, long offsetBytes, int lengthBytes, boolean durably) throws IOException {
        unansweredOffsetBytes = offsetBytes;
        unanswered = ledger.prepare(offsetBytes, lengthBytes);
        client.write(offsetBytes, unanswered, durably);
        ledger.record(offsetBytes, unanswered);
        unanswered = null;
    }
}
