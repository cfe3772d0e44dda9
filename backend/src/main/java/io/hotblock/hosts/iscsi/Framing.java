package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.iscsi.session.Digest;
import io.hotblock.hosts.iscsi.session.Wire;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Turns bytes into {@link Pdu}s and back. It never asks for a byte beyond the PDU in hand. */
final class Framing {

    private final boolean headerDigest;
    private final boolean dataDigest;
    private ByteBuffer unfilled;
    private @Nullable ByteBuffer header;

    Framing(boolean headerDigest, boolean dataDigest) {
        this.headerDigest = headerDigest;
        this.dataDigest = dataDigest;
        unfilled = roomFor(Wire.HEADER_BYTES, headerDigest);
    }

    /** Where received bytes go. Call {@link #take} after filling some in. */
    ByteBuffer unfilled() {
        return unfilled;
    }

    /** Returns null until a PDU is whole. */
    @Nullable
    Pdu take() throws ProtocolException {
        if (header == null && !unfilled.hasRemaining()) {
            header = ByteBuffer.wrap(verified(Wire.HEADER_BYTES, headerDigest));
            // The count of additional headers is the top byte of this, and only SCSI commands have any.
            if (Integer.toUnsignedLong(header.getInt(4)) > Pdu.MAX_DATA_BYTES) {
                throw new ProtocolException("It sent something other than a PDU with at most %d bytes of data."
                        .formatted(Pdu.MAX_DATA_BYTES));
            }
            unfilled = roomFor(header.getInt(4), dataDigest);
        }
        if (unfilled.hasRemaining()) {
            return null;
        }
        Pdu pdu = new Pdu(header, verified(header.getInt(4), dataDigest));
        header = null;
        unfilled = roomFor(Wire.HEADER_BYTES, headerDigest);
        return pdu;
    }

    ByteBuffer encode(Pdu pdu) {
        ByteBuffer first = sealed(pdu.header().array(), headerDigest);
        ByteBuffer second = sealed(pdu.data(), dataDigest);
        return ByteBuffer.allocate(first.remaining() + second.remaining())
                .put(first)
                .put(second)
                .flip();
    }

    private byte[] verified(int lengthBytes, boolean digest) throws ProtocolException {
        int paddedBytes = padded(lengthBytes);
        if (digest && lengthBytes > 0 && unfilled.getInt(paddedBytes) != digestOf(unfilled, paddedBytes)) {
            throw new ProtocolException("A digest is wrong.");
        }
        byte[] segment = new byte[lengthBytes];
        unfilled.get(0, segment);
        return segment;
    }

    private static ByteBuffer sealed(byte[] segment, boolean digest) {
        ByteBuffer room = roomFor(segment.length, digest).put(0, segment);
        int paddedBytes = padded(segment.length);
        return digest && paddedBytes > 0 ? room.putInt(paddedBytes, digestOf(room, paddedBytes)) : room;
    }

    private static ByteBuffer roomFor(int lengthBytes, boolean digest) {
        return ByteBuffer.allocate(padded(lengthBytes) + (digest && lengthBytes > 0 ? Wire.DIGEST_BYTES : 0));
    }

    private static int padded(int lengthBytes) {
        return lengthBytes + Wire.padding(lengthBytes);
    }

    private static int digestOf(ByteBuffer bytes, int lengthBytes) {
        return new Digest().of(bytes.duplicate(), 0, lengthBytes).word();
    }
}
