package io.hotblock.e2e;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * What a virtual disk must hold. A written sector is filled with its own address and a version, so that a stale one and
 * a misplaced one both show. Memory grows with what was written, not with the size of the disk.
 */
final class Ledger {
    static final int SECTOR_BYTES = 512;

    private static final int PAGE_SECTORS = 256;
    private static final int NEVER_WRITTEN = 0;

    private final Map<Long, int[]> versionsByPage = new HashMap<>();
    private int latestVersion;

    /** Returns the data for a new write, which {@link #record} then makes the truth. */
    byte[] prepare(long offsetBytes, int lengthBytes) {
        latestVersion++;
        ByteBuffer data = ByteBuffer.allocate(lengthBytes);
        for (long sector = offsetBytes / SECTOR_BYTES; data.hasRemaining(); sector++) {
            stamp(data, sector, latestVersion);
        }
        return data.array();
    }

    void record(long offsetBytes, byte[] written) {
        for (int at = 0; at < written.length; at += SECTOR_BYTES) {
            long sector = (offsetBytes + at) / SECTOR_BYTES;
            int[] versions = versionsByPage.computeIfAbsent(sector / PAGE_SECTORS, page -> new int[PAGE_SECTORS]);
            versions[(int) (sector % PAGE_SECTORS)] =
                    (int) ByteBuffer.wrap(written).getLong(at + Long.BYTES);
        }
    }

    /** After a write that got no reply, each sector may be old or new: records those that are new. */
    void settle(long offsetBytes, byte[] attempted, byte[] found) {
        for (int at = 0; at < found.length; at += SECTOR_BYTES) {
            byte[] sector = Arrays.copyOfRange(found, at, at + SECTOR_BYTES);
            if (Arrays.equals(sector, 0, SECTOR_BYTES, attempted, at, at + SECTOR_BYTES)) {
                record(offsetBytes + at, sector);
            }
        }
    }

    void check(long offsetBytes, byte[] found) {
        ByteBuffer expected = ByteBuffer.allocate(SECTOR_BYTES);
        for (int at = 0; at < found.length; at += SECTOR_BYTES) {
            long sector = (offsetBytes + at) / SECTOR_BYTES;
            stamp(expected.clear(), sector, versionOf(sector));
            if (!Arrays.equals(expected.array(), 0, SECTOR_BYTES, found, at, at + SECTOR_BYTES)) {
                ByteBuffer wrong = ByteBuffer.wrap(found, at, SECTOR_BYTES);
                throw new AssertionError("Sector %d should be version %d, but begins as version %d of sector %d"
                        .formatted(sector, versionOf(sector), wrong.getLong(at + Long.BYTES), wrong.getLong(at)));
            }
        }
    }

    private int versionOf(long sector) {
        int[] versions = versionsByPage.get(sector / PAGE_SECTORS);
        return versions == null ? NEVER_WRITTEN : versions[(int) (sector % PAGE_SECTORS)];
    }

    private static void stamp(ByteBuffer into, long sector, int version) {
        for (int at = 0; at < SECTOR_BYTES; at += 2 * Long.BYTES) {
            into.putLong(version == NEVER_WRITTEN ? 0 : sector).putLong(version);
        }
    }
}
