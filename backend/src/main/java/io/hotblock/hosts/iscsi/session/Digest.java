package io.hotblock.hosts.iscsi.session;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The CRC32C of headers and data. */
public final class Digest {
    private final CRC32C crc = new CRC32C();

    public Digest of(ByteBuffer bytes, int at, int lengthBytes) {
        crc.reset();
        return and(bytes, at, lengthBytes);
    }

    Digest and(ByteBuffer bytes, int at, int lengthBytes) {
        crc.update(bytes.limit(at + lengthBytes).position(at));
        bytes.clear();
        return this;
    }

    /** As a big-endian word: a digest is the one field that travels with its lowest byte first. */
    public int word() {
        return Integer.reverseBytes((int) crc.getValue());
    }
}
