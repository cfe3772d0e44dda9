package io.hotblock.export.transport;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The pieces of memory that a connection has yet to send, kept as the array that {@code writev} takes. A piece must
 * stay untouched until {@link #sentBytes} reaches what {@link #queuedBytes} was after it was added.
 */
public final class SendQueue {
    /** Linux's IOV_MAX, so that one call can send them all. */
    public static final int MAX_PIECES = 1024;

    // struct iovec: an address and a length, of 64 bits each.
    private static final int PIECE_BYTES = 16;
    private static final int LENGTH_AT = 8;

    private final IoBuffer memory;
    private final ByteBuffer pieces;
    private int count;
    private long queuedBytes;
    private long sentBytes;

    public SendQueue(BufferPool buffers) {
        memory = buffers.take(MAX_PIECES * PIECE_BYTES);
        pieces = memory.bytes().order(ByteOrder.nativeOrder());
    }

    public void add(long address, long lengthBytes) {
        pieces.putLong(count * PIECE_BYTES, address).putLong(count * PIECE_BYTES + LENGTH_AT, lengthBytes);
        count++;
        queuedBytes += lengthBytes;
    }

    public long queuedBytes() {
        return queuedBytes;
    }

    public long sentBytes() {
        return sentBytes;
    }

    public boolean isEmpty() {
        return count == 0;
    }

    /** Sends as much as the socket takes, in one system call. */
    public void send(HostSocket socket) throws IOException {
        if (isEmpty()) {
            return;
        }
        long writtenBytes = socket.writeGathered(memory.address(), count);
        sentBytes += writtenBytes;
        if (sentBytes == queuedBytes) {
            count = 0;
        } else if (writtenBytes > 0) {
            dropFromFront(writtenBytes);
        }
    }

    public void free(BufferPool buffers) {
        buffers.giveBack(memory);
    }

    private void dropFromFront(long bytes) {
        long skipBytes = bytes;
        int kept = 0;
        for (int at = 0; at < count * PIECE_BYTES; at += PIECE_BYTES) {
            long lengthBytes = pieces.getLong(at + LENGTH_AT);
            if (lengthBytes > skipBytes) {
                pieces.putLong(kept * PIECE_BYTES, pieces.getLong(at) + skipBytes)
                        .putLong(kept * PIECE_BYTES + LENGTH_AT, lengthBytes - skipBytes);
                kept++;
            }
            skipBytes -= Math.min(skipBytes, lengthBytes);
        }
        count = kept;
    }
}
