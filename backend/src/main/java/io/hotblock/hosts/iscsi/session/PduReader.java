package io.hotblock.hosts.iscsi.session;

import io.hotblock.engine.IoBuffer;
import io.hotblock.hosts.transport.ProtocolError;
import io.hotblock.hosts.transport.ReceiveBuffer;

/** Cuts what has arrived into PDUs, and checks their digests. */
final class PduReader {
    /** The MaxRecvDataSegmentLength that login declares. */
    static final int MAX_SEGMENT_BYTES = 256 << 10;

    private final ReceiveBuffer input;
    private final int headerDigestBytes;
    private final int dataDigestBytes;
    private final Header header = new Header();
    private final Digest digest = new Digest();

    private boolean inData;
    private IoBuffer data;
    private int dataAt;
    private boolean intact;

    PduReader(ReceiveBuffer input, LoggedIn login) {
        this.input = input;
        headerDigestBytes = login.headerDigest() ? Wire.DIGEST_BYTES : 0;
        dataDigestBytes = login.dataDigest() ? Wire.DIGEST_BYTES : 0;
    }

    Header header() {
        return header;
    }

    /** Whether the next header is whole. It stays the next until {@link #takeHeader}. */
    boolean peekHeader() throws ProtocolError {
        if (!input.hasHeader()) {
            return false;
        }
        int at = input.headerAt();
        header.copyFrom(input.bytes(), at);
        int lengthBytes = Wire.HEADER_BYTES + header.additionalBytes();
        if (!input.has(lengthBytes + headerDigestBytes)) {
            return false;
        }
        if (headerDigestBytes > 0
                && digest.of(input.bytes(), at, lengthBytes).word()
                        != input.bytes().getInt(at + lengthBytes)) {
            throw new ProtocolError("a header did not match its digest");
        }
        if (header.dataBytes() > MAX_SEGMENT_BYTES) {
            throw new ProtocolError("it sent %d bytes in one PDU, and the limit is %d"
                    .formatted(header.dataBytes(), MAX_SEGMENT_BYTES));
        }
        return true;
    }

    /** The PDU's data will go to {@code into}, or nowhere if that is null. */
    void takeHeader(IoBuffer into, int at) {
        input.skip(Wire.HEADER_BYTES + header.additionalBytes() + headerDigestBytes);
        input.expectPayload(into, at, header.dataBytes());
        data = into;
        dataAt = at;
        inData = true;
    }

    boolean isInData() {
        return inData;
    }

    /** The data's buffer is about to be freed. */
    void dropData() {
        input.dropPayload();
        data = null;
    }

    /** Returns whether the PDU is now whole. */
    boolean fillData() {
        int paddingBytes = Wire.padding(header.dataBytes());
        int digestBytes = header.dataBytes() > 0 ? dataDigestBytes : 0;
        if (!input.fillPayload() || !input.has(paddingBytes + digestBytes)) {
            return false;
        }
        int at = input.headerAt();
        intact = digestBytes == 0
                || data == null
                || input.bytes().getInt(at + paddingBytes)
                        == digest.of(data.bytes(), dataAt, header.dataBytes())
                                .and(input.bytes(), at, paddingBytes)
                                .word();
        input.skip(paddingBytes + digestBytes);
        inData = false;
        return true;
    }

    /** False if the last PDU's data did not match its digest. */
    boolean isIntact() {
        return intact;
    }
}
