package io.hotblock.hosts.nbd;

import io.hotblock.engine.EngineRequest;
import io.hotblock.engine.IoBuffer;
import io.hotblock.engine.Operation;
import io.hotblock.engine.Outcome;
import io.hotblock.hosts.export.HostSession;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Consumer;

/**
 * Works out the reply to one NBD_CMD_BLOCK_STATUS, a chunk for each context, by asking the engine for one stretch after
 * another. A chunk may stop short of the range's end, and the host then asks again from there.
 */
final class BlockStatus extends EngineRequest {
    static final int BUFFER_BYTES = 16 << 10;

    /** The engine answers at the start of the buffer, and the reply follows. */
    static final int REPLY_AT = 2 * Long.BYTES;

    private static final short REPLY_TYPE_BLOCK_STATUS = 5;
    private static final int FIRST_EXTENT_AT = NbdRequest.CHUNK_HEADER_BYTES + Integer.BYTES;
    private static final int EXTENT_BYTES = 2 * Integer.BYTES;

    private final HostSession session;
    private final List<MetaContext> contexts;
    private final Query query;
    private final Consumer<Outcome> whenDone;
    private final ByteBuffer reply;
    private final int stretchesPerChunk;

    /** Its index, which is its id. */
    private int context;

    private int chunkAt;
    private int stretches;

    record Query(long cookie, long offsetBytes, long lengthBytes, boolean wantsOne) {}

    BlockStatus(
            HostSession session, List<MetaContext> contexts, Query query, IoBuffer memory, Consumer<Outcome> whenDone) {
        this.session = session;
        this.contexts = contexts;
        this.query = query;
        this.whenDone = whenDone;
        operation = Operation.MAP;
        buffer = memory;
        reply = memory.bytes().slice(REPLY_AT, BUFFER_BYTES - REPLY_AT).order(ByteOrder.BIG_ENDIAN);
        stretchesPerChunk = (reply.capacity() / contexts.size() - FIRST_EXTENT_AT) / EXTENT_BYTES;
    }

    void start() {
        chunkAt = reply.position();
        reply.position(chunkAt + FIRST_EXTENT_AT);
        stretches = 0;
        offsetBytes = query.offsetBytes();
        lengthBytes = query.lengthBytes();
        askEngine();
    }

    int replyBytes() {
        return reply.position();
    }

    @Override
    protected void completed(Outcome outcome) {
        ByteBuffer answer = buffer.bytes().order(ByteOrder.nativeOrder());
        long stretchBytes = Math.min(answer.getLong(0), lengthBytes);
        if (outcome != Outcome.SUCCESS || stretchBytes <= 0 || !session.isConnected()) {
            whenDone.accept(outcome == Outcome.SUCCESS ? Outcome.IO_ERROR : outcome);
            return;
        }
        boolean added = add((int) stretchBytes, contexts.get(context).flags(answer.getLong(Long.BYTES) != 0));
        offsetBytes += stretchBytes;
        lengthBytes -= stretchBytes;
        if (added && lengthBytes > 0 && ++stretches < stretchesPerChunk) {
            askEngine();
        } else {
            endChunk();
        }
    }

    private void askEngine() {
        session.export()
                .binding()
                .submitRequest(session.handle(contexts.get(context).since()), this);
    }

    /** Lengths are unsigned. Returns false if it would be a second extent where the host wants one. */
    private boolean add(int stretchBytes, int state) {
        int lastAt = reply.position() - EXTENT_BYTES;
        if (stretches > 0 && reply.getInt(lastAt + Integer.BYTES) == state) {
            reply.putInt(lastAt, reply.getInt(lastAt) + stretchBytes);
        } else if (stretches > 0 && query.wantsOne()) {
            return false;
        } else {
            reply.putInt(stretchBytes).putInt(state);
        }
        return true;
    }

    private void endChunk() {
        boolean isLast = context == contexts.size() - 1;
        int payloadAt = chunkAt + NbdRequest.CHUNK_HEADER_BYTES;
        NbdRequest.putChunkHeader(
                reply, chunkAt, isLast, REPLY_TYPE_BLOCK_STATUS, query.cookie(), reply.position() - payloadAt);
        reply.putInt(payloadAt, context);
        if (isLast) {
            whenDone.accept(Outcome.SUCCESS);
        } else {
            context++;
            start();
        }
    }
}
