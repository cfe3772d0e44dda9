package io.hotblock.hosts.nbd;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.EngineRequest;
import io.hotblock.engine.IoBuffer;
import io.hotblock.engine.Operation;
import io.hotblock.engine.Outcome;
import io.hotblock.hosts.export.ConnectionBuffers;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.scsi.NbdFence;
import io.hotblock.hosts.transport.ProtocolError;
import io.hotblock.hosts.transport.SendQueue;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request and its reply, as they are on the wire. A connection reuses it once the reply is sent. */
final class NbdRequest extends EngineRequest {
    static final int HEADER_BYTES = 28;

    static final int CHUNK_HEADER_BYTES = 20;

    /** The longest reply header: a structured chunk's 20 bytes, and the offset of its data. */
    static final int REPLY_HEADER_BYTES = 28;

    private static final int REQUEST_MAGIC = 0x25609513;
    private static final int SIMPLE_REPLY_MAGIC = 0x67446698;
    private static final int STRUCTURED_REPLY_MAGIC = 0x668e33ef;
    private static final int SIMPLE_REPLY_BYTES = 16;

    private static final int CMD_READ = 0;
    private static final int CMD_WRITE = 1;
    private static final int CMD_DISC = 2;
    private static final int CMD_FLUSH = 3;
    private static final int CMD_TRIM = 4;
    private static final int CMD_WRITE_ZEROES = 6;
    private static final int CMD_BLOCK_STATUS = 7;

    private static final int CMD_FLAG_FUA = 1;
    private static final int CMD_FLAG_NO_HOLE = 1 << 1;
    private static final int CMD_FLAG_DF = 1 << 2;
    private static final int CMD_FLAG_REQ_ONE = 1 << 3;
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
    private int commandFlags;
    private long cookie;
    private int error;
    private int chargedBytes;
    private long replyEndBytes;
    private @Nullable BlockStatus blockStatus;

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
        commandFlags = Short.toUnsignedInt(input.getShort(at + 4));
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
            case CMD_BLOCK_STATUS -> operation = Operation.MAP;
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
        if (hasData() || command == CMD_BLOCK_STATUS) {
            int capacityBytes = hasData() ? BufferPool.capacityFor((int) lengthBytes) : BlockStatus.BUFFER_BYTES;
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
            blockStatus = null;
        }
    }

    /** Returns true if it is to be answered with an error, without the engine. */
    boolean refuse(boolean readOnly, boolean hasContexts, NbdFence fence) {
        if (command == CMD_BLOCK_STATUS && (!hasContexts || lengthBytes == 0)) {
            error = EINVAL;
        }
        if (error == 0 && ((readOnly && operation.changesData()) || !fence.tryPass(operation))) {
            error = EPERM;
        }
        return error != 0;
    }

    /** In place of its own submission. */
    void startBlockStatus(HostSession session, List<MetaContext> contexts) {
        var query = new BlockStatus.Query(cookie, offsetBytes, lengthBytes, (commandFlags & CMD_FLAG_REQ_ONE) != 0);
        blockStatus = new BlockStatus(session, contexts, query, buffer, this::completed);
        blockStatus.start();
    }

    @Override
    protected void completed(Outcome outcome) {
        error = outcome == Outcome.SUCCESS ? 0 : errorFor(outcome);
        whenCompleted.accept(this);
    }

    /** Adds one or two pieces. Only a read that succeeded sends its buffer: any other may hold another host's data. */
    void queueReply(SendQueue queue) {
        if (command == CMD_BLOCK_STATUS && error == 0) {
            queue.add(buffer.address() + BlockStatus.REPLY_AT, blockStatus.replyBytes());
        } else {
            boolean sendsData = command == CMD_READ && error == 0 && lengthBytes > 0;
            boolean inChunk = structured && (command == CMD_READ || command == CMD_BLOCK_STATUS);
            queue.add(replyHeaders.address() + replyAt, inChunk ? encodeChunk(sendsData) : encodeSimpleReply());
            if (sendsData) {
                queue.add(buffer.address(), lengthBytes);
            }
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
            case CMD_BLOCK_STATUS -> CMD_FLAG_FUA | CMD_FLAG_REQ_ONE;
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
            case READ_ONLY -> EPERM;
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

    /** A read, or an error, is always answered in a single chunk. */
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
        putChunkHeader(header, replyAt, true, type, cookie, fieldsBytes + (sendsData ? (int) lengthBytes : 0));
        return CHUNK_HEADER_BYTES + fieldsBytes;
    }

    static void putChunkHeader(ByteBuffer into, int at, boolean isLast, short type, long cookie, int payloadBytes) {
        into.putInt(at, STRUCTURED_REPLY_MAGIC)
                .putShort(at + 4, isLast ? REPLY_FLAG_DONE : 0)
                .putShort(at + 6, type)
                .putLong(at + 8, cookie)
                .putInt(at + 16, payloadBytes);
    }
}
