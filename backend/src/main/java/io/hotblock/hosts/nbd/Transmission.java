package io.hotblock.hosts.nbd;

import io.hotblock.engine.IoBuffer;
import io.hotblock.engine.Operation;
import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.scsi.NbdFence;
import io.hotblock.hosts.transport.DataConnection;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.hosts.transport.ProtocolError;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * NBD's requests and replies. Each of its {@link #MAX_REQUESTS} request objects is in exactly one place: idle, arriving,
 * in the engine, or waiting for its reply to be sent. With none idle, or no memory, it stops reading.
 */
final class Transmission extends DataConnection {
    static final int MAX_REQUESTS = 256;

    /** The wait for memory doubles up to this, so that hundreds of waiting connections do not keep the loop busy. */
    private static final int LONGEST_RETRY_MILLIS = 128;

    private final NbdFence fence;
    private final int virtualDisk;
    private final List<MetaContext> contexts;
    private final IoBuffer replyHeaders;
    private final ArrayDeque<NbdRequest> idle = new ArrayDeque<>(MAX_REQUESTS);
    private final ArrayDeque<NbdRequest> answered = new ArrayDeque<>(MAX_REQUESTS);

    private NbdRequest arriving;
    private boolean retryPending;
    private int retryMillis = 1;

    Transmission(
            HostSocket socket,
            HostSession session,
            boolean structuredReplies,
            List<MetaContext> contexts,
            LogicalUnits logicalUnits) {
        super(socket, session, NbdRequest.HEADER_BYTES);
        fence = logicalUnits.fence(session);
        virtualDisk = session.handle(null);
        this.contexts = contexts;
        replyHeaders = buffers.take(MAX_REQUESTS * NbdRequest.REPLY_HEADER_BYTES);
        replyHeaders.bytes().order(ByteOrder.BIG_ENDIAN);
        Consumer<NbdRequest> completed = this::completed;
        for (int i = 0; i < MAX_REQUESTS; i++) {
            idle.add(new NbdRequest(structuredReplies, replyHeaders, i * NbdRequest.REPLY_HEADER_BYTES, completed));
        }
    }

    @Override
    protected void takeRequests() throws ProtocolError {
        while (isReading() && (arriving != null || takeHeader()) && input.fillPayload() && isStillAdmitted()) {
            dispatch();
        }
    }

    /** Returns whether a request is now arriving. */
    private boolean takeHeader() throws ProtocolError {
        if (!input.hasHeader()) {
            return false;
        }
        arriving = idle.pollLast();
        if (arriving == null) {
            holdBack();
            return false;
        }
        arriving.decode(input.bytes(), input.headerAt());
        if (arriving.isDisconnect()) {
            finish("The host logged out.");
        } else if (arriving.tryTakeBuffer(session.memory(), buffers)) {
            input.takeHeader(arriving.buffer(), arriving.payloadBytes());
        } else {
            holdBack();
            dropUnfinished();
        }
        return arriving != null;
    }

    /** The rules and the fence are asked only now, as either may have changed while the payload was arriving. */
    private void dispatch() {
        NbdRequest request = arriving;
        arriving = null;
        if (request.refuse(session.readOnly(), !contexts.isEmpty(), fence)) {
            answer(request);
        } else {
            request.makeDurable(session.writesDurably());
            session.traffic().count(request.operation(), request.lengthBytes());
            if (request.operation() == Operation.MAP) {
                request.startBlockStatus(session, contexts);
            } else {
                binding.submitRequest(virtualDisk, request);
            }
        }
    }

    private void completed(NbdRequest request) {
        fence.ended(request.operation());
        answer(request);
    }

    private void answer(NbdRequest request) {
        if (isClosed()) {
            recycle(request);
            endIfDrained();
        } else {
            request.queueReply(output);
            answered.addLast(request);
            wantAfterBatch();
        }
    }

    @Override
    protected void sendReplies() throws IOException {
        output.send(socket);
        while (!answered.isEmpty() && answered.getFirst().isReplySent(output)) {
            recycle(answered.removeFirst());
        }
    }

    @Override
    protected void awaitHost() {
        boolean waitsToSend = !output.isEmpty() && !output.isHandedOver();
        socket.want(isReading(), waitsToSend);
        session.memory().awaitsHost(arriving != null || waitsToSend);
        if (!isHeldBack()) {
            retryMillis = 1;
        } else if (isDrained() && !retryPending) {
            // Other connections, perhaps on other loops, hold the memory: no reply of its own will wake this one.
            retryPending = true;
            var unused =
                    binding.loop().schedule(() -> binding.execute(this::retry), retryMillis, TimeUnit.MILLISECONDS);
            retryMillis = Math.min(2 * retryMillis, LONGEST_RETRY_MILLIS);
        }
    }

    private void retry() {
        retryPending = false;
        wantAfterBatch();
    }

    @Override
    protected void inputEnded() {
        finish(socket.whyEnded());
    }

    @Override
    protected void dropUnfinished() {
        if (arriving != null) {
            recycle(arriving);
            arriving = null;
        }
    }

    @Override
    protected boolean owesReplies() {
        return !isDrained();
    }

    @Override
    protected boolean awaitsEngine() {
        return idle.size() + answered.size() + (arriving == null ? 0 : 1) < MAX_REQUESTS;
    }

    @Override
    protected void closed() {
        while (!answered.isEmpty()) {
            recycle(answered.removeFirst());
        }
        endIfDrained();
    }

    @Override
    protected boolean isDrained() {
        return idle.size() == MAX_REQUESTS;
    }

    @Override
    protected void ended() {
        buffers.giveBack(replyHeaders);
        fence.leave();
    }

    private void recycle(NbdRequest request) {
        request.giveBufferBack(session.memory(), buffers);
        idle.addLast(request);
    }
}
