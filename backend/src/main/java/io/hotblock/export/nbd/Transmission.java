package io.hotblock.export.nbd;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.IoBuffer;
import io.hotblock.export.Session;
import io.hotblock.export.scsi.LogicalUnits;
import io.hotblock.export.scsi.NbdFence;
import io.hotblock.export.transport.HostSocket;
import io.hotblock.export.transport.ReceiveBuffer;
import io.hotblock.export.transport.SendQueue;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection after its handshake, on the loop that owns its virtual disk.
 *
 * <p>Each of its {@link #MAX_REQUESTS} request objects is in exactly one place: idle, arriving, in the engine, or
 * waiting for its reply to be sent. With none idle, or no memory, it stops reading, and TCP slows the host. Requests
 * in the engine outlive the socket, and the last to return frees the connection's memory.
 */
final class Transmission implements HostSocket.User {
    static final int MAX_REQUESTS = 256;

    private static final Logger log = LoggerFactory.getLogger(Transmission.class);

    private static final int READS_PER_ROUND = 16;

    /** The wait for memory doubles up to this, so that hundreds of waiting connections do not keep the loop busy. */
    private static final int LONGEST_RETRY_MILLIS = 128;

    private enum State {
        READING,
        /** The next header is here, but must wait for a request object or for memory. */
        HELD_BACK,
        /** Takes no more requests, and closes when all are answered. */
        FINISHING,
        CLOSED
    }

    private final HostSocket socket;
    private final Session session;
    private final NbdFence fence;
    private final EngineLoop loop;
    private final int virtualDisk;
    private final BufferPool buffers;
    private final ReceiveBuffer input;
    private final SendQueue output;
    private final IoBuffer replyHeaders;
    private final ArrayDeque<NbdRequest> idle = new ArrayDeque<>(MAX_REQUESTS);
    private final ArrayDeque<NbdRequest> answered = new ArrayDeque<>(MAX_REQUESTS);
    private final Runnable afterBatch = this::afterBatch;

    private NbdRequest arriving;
    private State state = State.READING;
    private boolean afterBatchPending;
    private boolean retryPending;
    private int retryMillis = 1;

    Transmission(HostSocket socket, Session session, boolean structuredReplies, LogicalUnits logicalUnits) {
        this.socket = socket;
        this.session = session;
        fence = logicalUnits.fence(session);
        loop = session.offer().loop();
        virtualDisk = session.offer().attachment().handle();
        buffers = loop.buffers();
        input = new ReceiveBuffer(buffers, NbdRequest.HEADER_BYTES);
        output = new SendQueue(buffers);
        replyHeaders = buffers.take(MAX_REQUESTS * NbdRequest.REPLY_HEADER_BYTES);
        replyHeaders.bytes().order(ByteOrder.BIG_ENDIAN);
        Consumer<NbdRequest> completed = this::completed;
        for (int i = 0; i < MAX_REQUESTS; i++) {
            idle.add(new NbdRequest(structuredReplies, replyHeaders, i * NbdRequest.REPLY_HEADER_BYTES, completed));
        }
    }

    void start() {
        session.whenRevoked(this::hangUp);
        try {
            socket.join(loop, this);
        } catch (RuntimeException e) {
            socket.failed(e);
        }
        if (!session.isConnected()) {
            hangUp();
        }
    }

    @Override
    public void ready(boolean readable) throws IOException {
        boolean more = readable;
        for (int reads = 0; more && state == State.READING && reads < READS_PER_ROUND; reads++) {
            more = input.read(socket);
            if (input.hasEnded()) {
                session.ending(socket.whyEnded());
                stopReading(State.FINISHING);
            } else {
                takeRequests();
            }
        }
        wantAfterBatch();
    }

    @Override
    public void hangUp() {
        if (state == State.CLOSED) {
            return;
        }
        stopReading(State.CLOSED);
        session.disconnect(socket.whyEnded());
        socket.disconnect();
        while (!answered.isEmpty()) {
            recycle(answered.removeFirst());
        }
        freeIfDrained();
    }

    private void takeRequests() {
        try {
            while (state == State.READING && (arriving != null || takeHeader()) && input.fillPayload()) {
                dispatch();
            }
        } catch (MalformedRequest e) {
            log.warn(
                    "Disconnecting {} from {}: {}",
                    socket.host(),
                    session.offer().name(),
                    e.getMessage());
            session.ending("The host broke the protocol: " + e.getMessage() + ".");
            stopReading(State.FINISHING);
        }
    }

    /** Returns whether a request is now arriving. */
    private boolean takeHeader() throws MalformedRequest {
        if (!input.hasHeader()) {
            return false;
        }
        arriving = idle.pollLast();
        if (arriving == null) {
            stopReading(State.HELD_BACK);
            return false;
        }
        arriving.decode(input.bytes(), input.headerAt());
        if (arriving.isDisconnect()) {
            session.ending("The host logged out.");
            stopReading(State.FINISHING);
        } else if (arriving.tryTakeBuffer(session.memory(), buffers)) {
            input.takeHeader(arriving.buffer(), arriving.payloadBytes());
        } else {
            stopReading(State.HELD_BACK);
        }
        return arriving != null;
    }

    /** The session and the fence are asked only now, as either may have changed while the payload was arriving. */
    private void dispatch() {
        if (!session.isConnected()) {
            hangUp();
            return;
        }
        NbdRequest request = arriving;
        arriving = null;
        if (request.refuse(session.readOnly(), fence)) {
            answer(request);
        } else {
            request.makeDurable(session.writesDurably());
            session.traffic().count(request.operation(), request.lengthBytes());
            loop.submitRequest(virtualDisk, request);
        }
    }

    private void completed(NbdRequest request) {
        fence.ended(request.operation());
        answer(request);
    }

    private void answer(NbdRequest request) {
        if (state == State.CLOSED) {
            recycle(request);
            freeIfDrained();
        } else {
            request.queueReply(output);
            answered.addLast(request);
            wantAfterBatch();
        }
    }

    private void wantAfterBatch() {
        if (!afterBatchPending) {
            afterBatchPending = true;
            loop.afterBatch(afterBatch);
        }
    }

    private void afterBatch() {
        afterBatchPending = false;
        try {
            if (state != State.CLOSED) {
                sendReplies();
                if (state == State.HELD_BACK) {
                    state = State.READING;
                    takeRequests();
                }
                awaitNextEvent();
            }
        } catch (IOException | RuntimeException e) {
            socket.failed(e);
        }
    }

    private void sendReplies() throws IOException {
        output.send(socket);
        while (!answered.isEmpty() && answered.getFirst().isReplySent(output)) {
            recycle(answered.removeFirst());
        }
    }

    private void awaitNextEvent() {
        if (state == State.CLOSED || (state == State.FINISHING && isDrained())) {
            hangUp();
            return;
        }
        boolean waitsToSend = !output.isEmpty() && !output.isHandedOver();
        socket.want(state == State.READING, waitsToSend);
        session.memory().awaitsHost(arriving != null || waitsToSend);
        if (output.isHandedOver()) {
            wantAfterBatch();
        }
        if (state == State.HELD_BACK && isDrained() && !retryPending) {
            // Other connections, perhaps on other loops, hold the memory: no reply of its own will wake this one.
            retryPending = true;
            var unused = loop.schedule(this::retry, retryMillis, TimeUnit.MILLISECONDS);
            retryMillis = Math.min(2 * retryMillis, LONGEST_RETRY_MILLIS);
        } else if (state != State.HELD_BACK) {
            retryMillis = 1;
        }
    }

    private void retry() {
        retryPending = false;
        wantAfterBatch();
    }

    private void stopReading(State next) {
        state = next;
        if (arriving != null) {
            recycle(arriving);
            arriving = null;
        }
    }

    private void recycle(NbdRequest request) {
        request.giveBufferBack(session.memory(), buffers);
        idle.addLast(request);
    }

    private boolean isDrained() {
        return idle.size() == MAX_REQUESTS;
    }

    private void freeIfDrained() {
        if (isDrained()) {
            input.free(buffers);
            output.free(buffers);
            buffers.giveBack(replyHeaders);
            fence.leave();
            session.end();
            socket.release();
        }
    }
}
