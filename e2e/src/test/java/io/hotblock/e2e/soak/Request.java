package io.hotblock.e2e.soak;

import static io.hotblock.e2e.soak.Stamps.SECTOR_BYTES;

/** What a host asks. A flush has no sectors. */
record Request(Kind kind, int firstSector, int sectors) {
    static final Request FLUSH = new Request(Kind.FLUSH, 0, 0);

    enum Kind {
        READ,
        WRITE,
        FUA_WRITE,
        ZEROING,
        DISCARD,
        FLUSH
    }

    int endSector() {
        return firstSector + sectors;
    }

    long offsetBytes() {
        return (long) firstSector * SECTOR_BYTES;
    }

    int lengthBytes() {
        return sectors * SECTOR_BYTES;
    }
}
