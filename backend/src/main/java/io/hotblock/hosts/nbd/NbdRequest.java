package io.hotblock.hosts.nbd;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.EngineRequest;
import io.hotblock.engine.IoBuffer;
import io.hotblock.engine.Operation;
import io.hotblock.engine.Outcome;
import io.hotblock.hosts.export.ConnectionBuffers;
import io.hotblock.hosts.scsi.NbdFence;
import io.hotblock.hosts.transport.ProtocolError;
import io.hotblock.hosts.transport.SendQueue;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** One request and its reply, as they are on the wire. A connection reuses it once the reply is sent. */
final class NbdRequest extends EngineRequest {
    static final int HEADER_BYTES = 28;

    /** The longest reply header: a structured chunk's 20 bytes, and the offset of its data. */
    static final int REPLY_HEADER_BYTES = 28;

    private static final int REQUEST_MAGIC = 0x25609513;
    private static final int SIMPLE_REPLY_MAGIC = 0x67446698;
    private static final int STRUCTURED_REPLY_MAGIC = 0x668e33ef;
    private static final int SIMPLE_REPLY_BYTES = 16;
    private static final int CHUNK_HEADER_BYTES = 20;

    private static final int CMD_READ = 0;
    private static final int CMD_WRITE = 1;
    private static final int CMD_DISC = 2;
    private static final int CMD_FLUSH = 3;
    private static final int CMD_TRIM = 4;
    private static final int CMD_WRITE_ZEROES = 6;

    private static final int CMD_FLAG_FUA = 1;
    private static final int CMD_FLAG_NO_HOLE = 1 << 1;
    private static final int CMD_FLAG_DF = 1 << 2;
    private static final int CMD_FLAG_FAST_ZERO = 1 << 4;

    private static final short REPLY_FLAG_DONE = 1;
    private static final short REPLY_TYPE_NONE = 0;
    private static final short REPLY_TYPE_OFFSET_DATA = 1;
    private static final short REPLY_TYPE_ERROR = (short) 0x8001;

    private static final int EPERM = 1;
    private static final int EIO = 5;
    private static final int EINVAL = 22;
    private static final int ENOSPC = 28;
    private static final int ENOTSUP = 95;

    private final boolean structured;
    private final IoBuffer replyHeaders;
    private final int replyAt;
    private final Consumer<NbdRequest> whenCompleted;

    private int command;
    private long cookie;
    private int error;
    private int chargedBytes;
    private long replyEndBytes;

    /** {@code replyHeaders} is big-endian, and its {@link #REPLY_HEADER_BYTES} at {@code replyAt} are this request's. */
    NbdRequest(boolean structured, IoBuffer replyHeaders, int replyAt, Consumer<NbdRequest> whenCompleted) {
        this.structured = structured;
        this.replyHeaders = replyHeaders;
        this.replyAt = replyAt;
        this.whenCompleted = whenCompleted;
    }

    /** Takes on the header at {@code at}. */
    void decode(ByteBuffer input, int at) throws ProtocolError {
        if (input.getInt(at) != REQUEST_MAGIC) {
            throw new ProtocolError("it sent something that is not an NBD request");
        }
        int commandFlags = Short.toUnsignedInt(input.getShort(at + 4));
        command = input.getShort(at + 6);
        cookie = input.getLong(at + 8);
        offsetBytes = input.getLong(at + 16);
        lengthBytes = Integer.toUnsignedLong(input.getInt(at + 24));
        if (hasData() && lengthBytes > BufferPool.LARGEST_BYTES) {
            throw new ProtocolError("it asked to transfer %d bytes at once, and the limit is %d"
                    .formatted(lengthBytes, BufferPool.LARGEST_BYTES));
        }
        error = (commandFlags & ~validFlags()) == 0 ? 0 : EINVAL;
        switch (command) {
            case CMD_READ -> operation = Operation.READ;
            case CMD_WRITE -> operation = Operation.WRITE;
            case CMD_TRIM -> operation = Operation.DISCARD;
            case CMD_WRITE_ZEROES -> operation = Operation.WRITE_ZEROES;
            case CMD_FLUSH -> {
                operation = Operation.FLUSH;
                offsetBytes = 0;
                lengthBytes = 0;
            }
            default -> error = EINVAL;
        }
        flags = ((commandFlags & CMD_FLAG_FUA) != 0 && operation.changesData() ? Operation.FUA : 0)
                | ((commandFlags & CMD_FLAG_FAST_ZERO) != 0 ? Operation.FAST_ZERO : 0);
    }

    boolean isDisconnect() {
        return command == CMD_DISC;
    }

    /** The bytes that follow the header, even where the request will be refused. */
    int payloadBytes() {
        return command == CMD_WRITE ? (int) lengthBytes : 0;
    }

    Operation operation() {
        return operation;
    }

    long lengthBytes() {
        return lengthBytes;
    }

    IoBuffer buffer() {
        return buffer;
    }

    /** Returns false, having taken nothing, if the connection must wait for memory. */
    boolean tryTakeBuffer(ConnectionBuffers memory, BufferPool buffers) {
        if (hasData()) {
            int capacityBytes = BufferPool.capacityFor((int) lengthBytes);
            if (!memory.tryTake(capacityBytes)) {
                return false;
            }
            chargedBytes = capacityBytes;
            buffer = buffers.take(capacityBytes);
        }
        return true;
    }

    void giveBufferBack(ConnectionBuffers memory, BufferPool buffers) {
        memory.giveBack(chargedBytes);
        chargedBytes = 0;
        if (buffer != null) {
            buffers.giveBack(buffer);
            buffer = null;
        }
    }

    /** Returns true if it is to be answered with an error, without the engine. */
    boolean refuse(boolean readOnly, NbdFence fence) {
        if (error == 0 && ((readOnly && operation.changesData()) || !fence.tryPass(operation))) {
            error = EPERM;
        }
        return error != 0;
    }

    @Override
    protected void completed(Outcome outcome) {
        error = outcome == Outcome.SUCCESS ? 0 : errorFor(outcome);
        whenCompleted.accept(this);
    }

    /** Adds one or two pieces. Only a read that succeeded sends its buffer: any other may hold another host's data. */
    void queueReply(SendQueue queue) {
        boolean sendsData = command == CMD_READ && error == 0 && lengthBytes > 0;
        int headerBytes = structured && command == CMD_READ ? encodeChunk(sendsData) : encodeSimpleReply();
        queue.add(replyHeaders.address() + replyAt, headerBytes);
        if (sendsData) {
            queue.add(buffer.address(), lengthBytes);
        }
        replyEndBytes = queue.queuedBytes();
    }

    boolean isReplySent(SendQueue queue) {
        return queue.sentBytes() >= replyEndBytes;
    }

    private boolean hasData() {
        return command == CMD_READ || command == CMD_WRITE;
    }

    private int validFlags() {
        return switch (command) {
            case CMD_READ -> CMD_FLAG_FUA | (structured ? CMD_FLAG_DF : 0);
            // NO_HOLE asks for nothing more here: a virtual disk keeps all its space.
            case CMD_WRITE_ZEROES -> CMD_FLAG_FUA | CMD_FLAG_NO_HOLE | CMD_FLAG_FAST_ZERO;
            default -> CMD_FLAG_FUA;
        };
    }

    private int errorFor(Outcome outcome) {
        return switch (outcome) {
            case INVALID_REQUEST -> EINVAL;
            case OUT_OF_RANGE -> command == CMD_WRITE || command == CMD_WRITE_ZEROES ? ENOSPC : EINVAL;
            case NOT_ENOUGH_SPACE -> ENOSPC;
            case NOT_SUPPORTED -> (flags & Operation.FAST_ZERO) != 0 ? ENOTSUP : EINVAL;
            default -> EIO;
        };
    }

    private int encodeSimpleReply() {
        replyHeaders
                .bytes()
                .putInt(replyAt, SIMPLE_REPLY_MAGIC)
                .putInt(replyAt + 4, error)
                .putLong(replyAt + 8, cookie);
        return SIMPLE_REPLY_BYTES;
    }

    /** A read is always answered in a single chunk. */
    private int encodeChunk(boolean sendsData) {
        ByteBuffer header = replyHeaders.bytes();
        int fieldsAt = replyAt + CHUNK_HEADER_BYTES;
        short type = REPLY_TYPE_NONE;
        int fieldsBytes = 0;
        if (sendsData) {
            type = REPLY_TYPE_OFFSET_DATA;
            fieldsBytes = Long.BYTES;
            header.putLong(fieldsAt, offsetBytes);
        } else if (error != 0) {
            type = REPLY_TYPE_ERROR;
            fieldsBytes = Integer.BYTES + Short.BYTES;
            header.putInt(fieldsAt, error).putShort(fieldsAt + Integer.BYTES, (short) 0);
        }
        header.putInt(replyAt, STRUCTURED_REPLY_MAGIC)
                .putShort(replyAt + 4, REPLY_FLAG_DONE)
                .putShort(replyAt + 6, type)
                .putLong(replyAt + 8, cookie)
                .putInt(replyAt + 16, fieldsBytes + (sendsData ? (int) lengthBytes : 0));
        return CHUNK_HEADER_BYTES + fieldsBytes;
    }
}
