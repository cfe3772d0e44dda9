package io.hotblock.hosts.transport;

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
    private int neededBytes;

    private IoBuffer payload;
    private int payloadAt;
    private int payloadBytes;
    private int payloadFilledBytes;
    private boolean ended;

    ReceiveBuffer(BufferPool buffers, int headerBytes) {
        this.headerBytes = headerBytes;
        memory = buffers.take(CAPACITY_BYTES);
        bytes = memory.bytes().order(ByteOrder.BIG_ENDIAN);
    }

    /**
     * Reads once. Call it only when what was read before is used up but for part of a header.
     *
     * @return whether the socket may have more
     */
    boolean read(HostSocket socket) throws IOException {
        boolean large = payload != null && payloadBytes >= LARGE_PAYLOAD_BYTES;
        int wantedBytes;
        int readBytes;
        if (large && payloadFilledBytes < payloadBytes) {
            wantedBytes = payloadBytes - payloadFilledBytes;
            readBytes = socket.read(payload, payloadAt + payloadFilledBytes, wantedBytes);
            payloadFilledBytes += Math.max(readBytes, 0);
        } else {
            moveRestToFront();
            wantedBytes = (large ? Math.max(headerBytes, neededBytes) : CAPACITY_BYTES) - end;
            readBytes = socket.read(memory, end, wantedBytes);
            end += Math.max(readBytes, 0);
        }
        ended = readBytes < 0;
        return readBytes == wantedBytes;
    }

    /** Whether the host has said that it will send no more. */
    boolean hasEnded() {
        return ended;
    }

    public boolean hasHeader() {
        return has(headerBytes);
    }

    /** For a header that turns out to be longer than most, or a trailer. */
    public boolean has(int lengthBytes) {
        neededBytes = lengthBytes;
        return end - start >= lengthBytes;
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
        skip(headerBytes);
        expectPayload(into, 0, lengthBytes);
    }

    public void skip(int lengthBytes) {
        start += lengthBytes;
    }

    /** With null for {@code into}, the payload is passed over. */
    public void expectPayload(IoBuffer into, int atBytes, int lengthBytes) {
        payload = into;
        payloadAt = atBytes;
        payloadBytes = lengthBytes;
        payloadFilledBytes = 0;
    }

    /** Lets go of the payload's buffer, and passes over the rest of it. */
    public void dropPayload() {
        payload = null;
    }

    /** Moves what has arrived of the payload to its buffer, and returns whether that was all of it. */
    public boolean fillPayload() {
        int lengthBytes = Math.min(end - start, payloadBytes - payloadFilledBytes);
        if (lengthBytes > 0) {
            if (payload != null) {
                payload.bytes().put(payloadAt + payloadFilledBytes, bytes, start, lengthBytes);
            }
            start += lengthBytes;
            payloadFilledBytes += lengthBytes;
        }
        return payloadFilledBytes == payloadBytes;
    }

    void free(BufferPool buffers) {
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
