package io.hotblock.export.transport;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.IoBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Reads a stream of headers, some with a payload that must end up in an aligned buffer.
 *
 * <p>Small requests are read many at a time, and their payloads copied. A large payload is read straight into its
 * buffer. The next one is likely to be large too, so then only a header is read.
 */
public final class ReceiveBuffer {
    private static final int CAPACITY_BYTES = 256 << 10;

    /** From here up, copying a payload costs more than two system calls do. */
    private static final int LARGE_PAYLOAD_BYTES = 32 << 10;

    private final IoBuffer memory;
    private final ByteBuffer bytes;
    private final int headerBytes;
    private int start;
    private int end;

    private IoBuffer payload;
    private int payloadBytes;
    private int payloadFilledBytes;
    private boolean ended;

    public ReceiveBuffer(BufferPool buffers, int headerBytes) {
        this.headerBytes = headerBytes;
        memory = buffers.take(CAPACITY_BYTES);
        bytes = memory.bytes().order(ByteOrder.BIG_ENDIAN);
    }

    /**
     * Reads once. Call it only when what was read before is used up but for part of a header.
     *
     * @return whether the socket may have more
     */
    public boolean read(HostSocket socket) throws IOException {
        boolean large = payloadBytes >= LARGE_PAYLOAD_BYTES;
        int wantedBytes;
        int readBytes;
        if (large && payloadFilledBytes < payloadBytes) {
            wantedBytes = payloadBytes - payloadFilledBytes;
            readBytes = socket.read(payload, payloadFilledBytes, wantedBytes);
            payloadFilledBytes += Math.max(readBytes, 0);
        } else {
            moveRestToFront();
            wantedBytes = (large ? headerBytes : CAPACITY_BYTES) - end;
            readBytes = socket.read(memory, end, wantedBytes);
            end += Math.max(readBytes, 0);
        }
        ended = readBytes < 0;
        return readBytes == wantedBytes;
    }

    /** Whether the host has said that it will send no more. */
    public boolean hasEnded() {
        return ended;
    }

    public boolean hasHeader() {
        return end - start >= headerBytes;
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    /** Where the next header lies in {@link #bytes}. */
    public int headerAt() {
        return start;
    }

    /** Passes over the header. The {@code lengthBytes} after it, which may be none, will go to {@code into}. */
    public void takeHeader(IoBuffer into, int lengthBytes) {
        start += headerBytes;
        payload = into;
        payloadBytes = lengthBytes;
        payloadFilledBytes = 0;
    }

    /** Moves what has arrived of the payload to its buffer, and returns whether that was all of it. */
    public boolean fillPayload() {
        int lengthBytes = Math.min(end - start, payloadBytes - payloadFilledBytes);
        if (lengthBytes > 0) {
            payload.bytes().put(payloadFilledBytes, bytes, start, lengthBytes);
            start += lengthBytes;
            payloadFilledBytes += lengthBytes;
        }
        return payloadFilledBytes == payloadBytes;
    }

    public void free(BufferPool buffers) {
        buffers.giveBack(memory);
    }

    private void moveRestToFront() {
        for (int at = start; at < end; at++) {
            bytes.put(at - start, bytes.get(at));
        }
        end -= start;
        start = 0;
    }
}
