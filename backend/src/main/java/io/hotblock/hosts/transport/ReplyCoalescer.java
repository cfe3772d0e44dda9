package io.hotblock.hosts.transport;

import static io.hotblock.hosts.transport.SendQueue.LENGTH_AT;
import static io.hotblock.hosts.transport.SendQueue.PIECE_BYTES;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Joins scattered pieces of memory, a stretch at a time, so that many small replies share one TLS record. */
final class ReplyCoalescer {
    private final IoBuffer list;
    private final ByteBuffer pieces;
    private final IoBuffer stretch;
    private final ByteBuffer stretchView;
    private int count;
    private long offeredBytes;

    ReplyCoalescer(BufferPool buffers, int stretchBytes) {
        list = buffers.take(SendQueue.MAX_PIECES * PIECE_BYTES);
        pieces = list.bytes().order(ByteOrder.nativeOrder());
        stretch = buffers.take(stretchBytes);
        stretchView = stretch.bytes().duplicate();
    }

    /** Takes the array that {@code writev} would. */
    void offerAll(long iovecAddress, int pieceCount) {
        list.copyFrom(iovecAddress, 0, pieceCount * PIECE_BYTES);
        count = pieceCount;
        offeredBytes = 0;
        for (int at = 0; at < count * PIECE_BYTES; at += PIECE_BYTES) {
            offeredBytes += pieces.getLong(at + LENGTH_AT);
        }
    }

    long offeredBytes() {
        return offeredBytes;
    }

    /** The offered bytes from {@code offsetBytes} on, as many as fit. Valid until the next call. */
    ByteBuffer from(long offsetBytes) {
        long skipBytes = offsetBytes;
        int filledBytes = 0;
        for (int at = 0; at < count * PIECE_BYTES && filledBytes < stretch.capacityBytes(); at += PIECE_BYTES) {
            long lengthBytes = pieces.getLong(at + LENGTH_AT);
            if (lengthBytes > skipBytes) {
                int takenBytes = (int) Math.min(lengthBytes - skipBytes, stretch.capacityBytes() - filledBytes);
                stretch.copyFrom(pieces.getLong(at) + skipBytes, filledBytes, takenBytes);
                filledBytes += takenBytes;
            }
            skipBytes -= Math.min(skipBytes, lengthBytes);
        }
        return stretchView.clear().limit(filledBytes);
    }

    void free(BufferPool buffers) {
        buffers.giveBack(list);
        buffers.giveBack(stretch);
    }
}
