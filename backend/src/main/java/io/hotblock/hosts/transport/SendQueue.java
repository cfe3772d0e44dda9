package io.hotblock.hosts.transport;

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
    static final int PIECE_BYTES = 16;
    static final int LENGTH_AT = 8;

    /** Less is sent sooner than it is handed over. */
    private static final int FEWEST_PIECES_HANDED_OVER = 8;

    private static final int FEWEST_BYTES_HANDED_OVER = 16 << 10;

    /** Longer pieces are copied sooner by the core that has just read them. */
    private static final int LONGEST_MEAN_PIECE_HANDED_OVER = 16 << 10;

    private final IoBuffer memory;
    private final ByteBuffer pieces;
    private int count;
    private long queuedBytes;
    private long sentBytes;

    /** What another thread is sending, from the front. */
    private long handedOverBytes;

    /** Whether less was sent than was last offered. The loop then tries itself. */
    private boolean isBlocked;

    SendQueue(BufferPool buffers) {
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

    /** Whether another thread is sending. Then {@link #send} is due again in the next round, whatever the socket says. */
    public boolean isHandedOver() {
        return handedOverBytes > 0;
    }

    /** Sends as much as the socket takes, in one system call, or has a {@link Sender} do so. */
    public void send(HostSocket socket) throws IOException {
        if (isHandedOver()) {
            long writtenBytes = socket.pollHandedOver();
            if (writtenBytes == Sender.PENDING) {
                return;
            }
            sent(Math.max(writtenBytes, 0), handedOverBytes);
            handedOverBytes = 0;
        }
        long bytes = queuedBytes - sentBytes;
        boolean isWorthIt = count >= FEWEST_PIECES_HANDED_OVER
                && bytes >= FEWEST_BYTES_HANDED_OVER
                && bytes < (long) count * LONGEST_MEAN_PIECE_HANDED_OVER;
        if (!isBlocked && isWorthIt && socket.handOver(memory.address(), count)) {
            handedOverBytes = bytes;
        } else if (!isEmpty()) {
            sent(socket.writeGathered(memory.address(), count), bytes);
        }
    }

    void free(BufferPool buffers) {
        buffers.giveBack(memory);
    }

    private void sent(long writtenBytes, long offeredBytes) {
        isBlocked = writtenBytes < offeredBytes;
        sentBytes += writtenBytes;
        if (sentBytes == queuedBytes) {
            count = 0;
        } else if (writtenBytes > 0) {
            dropFromFront(writtenBytes);
        }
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
