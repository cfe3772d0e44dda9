package io.hotblock.e2e.soak;

import java.nio.ByteBuffer;

/** What is written to a sector: its virtual disk, its address and a version, in words that all differ. */
record Stamps(int disk) {
    static final int SECTOR_BYTES = 512;
    static final int ZEROS = -1;
    static final int GARBAGE = -2;

    private static final long STRIDE = 0x9e3779b97f4a7c15L;

    byte[] make(int firstSector, int sectors, int version) {
        ByteBuffer data = ByteBuffer.allocate(sectors * SECTOR_BYTES);
        for (int sector = firstSector; data.hasRemaining(); sector++) {
            for (int at = 0; at < SECTOR_BYTES; at += Long.BYTES) {
                data.putLong(firstWord(sector, version) + at * STRIDE);
            }
        }
        return data.array();
    }

    /** The version that begins at {@code from}, or {@link #ZEROS}, or {@link #GARBAGE} for all that is not this sector's. */
    int versionAt(ByteBuffer data, int from, int sector) {
        long first = data.getLong(from);
        long stride = first == 0 ? 0 : STRIDE;
        for (int at = 0; at < SECTOR_BYTES; at += Long.BYTES) {
            if (data.getLong(from + at) != first + at * stride) {
                return GARBAGE;
            }
        }
        int version = (int) first;
        if (first == 0) {
            return ZEROS;
        }
        return version > 0 && first == firstWord(sector, version) ? version : GARBAGE;
    }

    static String describe(long firstWord) {
        return "version %d of sector %d of virtual disk %d"
                .formatted((int) firstWord, (firstWord >>> 32) & 0xffffff, firstWord >>> 56);
    }

    private long firstWord(int sector, int version) {
        return (long) disk << 56 | (long) sector << 32 | version;
    }
}
