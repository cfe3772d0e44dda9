package io.hotblock.hosts.transport;

import io.hotblock.engine.BufferPool;
import io.hotblock.engine.LoopBinding;
import io.hotblock.hosts.export.HostSession;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/**
 * A connection after its {@link Handshake}, on the loop that owns its virtual disk. In each round it reads, has its
 * protocol take the requests, and after the engine's batch sends the replies. While it does not read, TCP slows the
 * host. Requests in the engine outlive the socket, and the last to return ends the session. It follows its virtual disk to
 * another loop, with what it has read in part and what it has yet to send.
 *
 * <p>The abstract methods are called for a read or for a round, never for each request.
 */
public abstract class DataConnection implements HostSocket.User, LoopBinding.Follower {
    private static final int READS_PER_ROUND = 16;

    private enum State {
        READING,
        /** The next header is here, but must wait for a request object or for memory. */
        HELD_BACK,
        /** Takes no more requests, and closes when all are answered. */
        FINISHING,
        CLOSED,
        ENDED
    }

    protected final HostSocket socket;
    protected final HostSession session;
    protected final LoopBinding binding;

    /** That of its present loop. */
    protected BufferPool buffers;

    // These two are freed when the socket closes.
    protected final ReceiveBuffer input;
    protected final SendQueue output;

    private final Runnable afterBatch = this::afterBatch;
    private State state = State.READING;
    private boolean afterBatchPending;
    private boolean isPaused;
    private boolean hasLeft;

    protected DataConnection(HostSocket socket, HostSession session, int headerBytes) {
        this.socket = socket;
        this.session = session;
        binding = session.export().binding();
        buffers = binding.loop().buffers();
        input = new ReceiveBuffer(buffers, headerBytes);
        output = new SendQueue(buffers);
    }

    /** Starts the requests that are whole in {@link #input}, while it {@link #isReading} and {@link #isStillAdmitted}. */
    protected abstract void takeRequests() throws ProtocolError;

    /** The host will send no more. Either {@link #finish} or {@link #hangUp} must follow. */
    protected abstract void inputEnded();

    /** Lets go of what waits for more input. May be called more than once. */
    protected abstract void dropUnfinished();

    /** Sends {@link #output}, and frees the requests whose replies have left. */
    protected abstract void sendReplies() throws IOException;

    /** Lets requests go on that waited for what the sending has freed. */
    protected void resumeRequests() {}

    /** Ends a round: tells the socket and the session's memory what the connection waits for. */
    protected abstract void awaitHost();

    protected abstract boolean owesReplies();

    /** Whether a request has been started, and has no outcome yet. */
    protected abstract boolean awaitsEngine();

    /** Drops the replies. {@link #endIfDrained} or {@link #wantAfterBatch} must follow, also for each later reply. */
    protected abstract void closed();

    /** Whether every request object is idle. */
    protected abstract boolean isDrained();

    /** Frees what is left of the protocol's own. */
    protected abstract void ended();

    final void start() {
        session.whenRevoked(this::hangUp);
        binding.add(this);
        join();
        if (!session.isConnected()) {
            hangUp();
        }
    }

    @Override
    public final boolean pause() {
        if (!isPaused && !isClosed()) {
            isPaused = true;
            wantAfterBatch();
        }
        return !awaitsEngine() && !afterBatchPending && (isClosed() || !socket.hasHelper());
    }

    @Override
    public final void leave() {
        hasLeft = true;
        socket.leave();
    }

    @Override
    public final void resume() {
        isPaused = false;
        buffers = binding.loop().buffers();
        if (hasLeft && !isClosed()) {
            join();
        }
        hasLeft = false;
        wantAfterBatch();
    }

    @Override
    public final void ready(boolean readable) throws IOException {
        boolean more = readable;
        for (int reads = 0; more && isReading() && reads < READS_PER_ROUND; reads++) {
            more = input.read(socket);
            if (input.hasEnded()) {
                inputEnded();
            } else {
                takeInput();
            }
        }
        wantAfterBatch();
    }

    @Override
    public final void hangUp() {
        if (!isClosed()) {
            finish();
            state = State.CLOSED;
            session.disconnect(socket.whyEnded());
            socket.disconnect();
            input.free(buffers);
            output.free(buffers);
            closed();
        }
    }

    protected final boolean isReading() {
        return state == State.READING && !isPaused;
    }

    protected final boolean isHeldBack() {
        return state == State.HELD_BACK;
    }

    protected final boolean isClosed() {
        return state == State.CLOSED || state == State.ENDED;
    }

    /** Hangs up if not. Ask once a request is whole, as the session may have been revoked while it was arriving. */
    protected final boolean isStillAdmitted() {
        if (session.isConnected()) {
            return true;
        }
        hangUp();
        return false;
    }

    /** Stops reading. The header in hand is offered again after the next batch that the connection wants. */
    protected final void holdBack() {
        state = State.HELD_BACK;
    }

    /** Takes no more requests, and closes when all are answered. */
    protected final void finish(String why) {
        session.ending(why);
        finish();
    }

    protected final void wantAfterBatch() {
        if (!afterBatchPending) {
            afterBatchPending = true;
            binding.loop().afterBatch(afterBatch);
        }
    }

    protected final boolean isAfterBatchPending() {
        return afterBatchPending;
    }

    protected final void endIfDrained() {
        if (state == State.CLOSED && isDrained()) {
            state = State.ENDED;
            binding.remove(this);
            ended();
            session.end();
            socket.release();
        }
    }

    private void join() {
        try {
            socket.join(binding.loop(), this);
        } catch (RuntimeException e) {
            socket.failed(e);
        }
    }

    private void finish() {
        if (!isClosed()) {
            state = State.FINISHING;
            dropUnfinished();
        }
    }

    private void takeInput() {
        try {
            takeRequests();
        } catch (ProtocolError e) {
            String name = session.export().name();
            LoggerFactory.getLogger(getClass())
                    .warn("Disconnecting {} from {}: {}", socket.host(), name, e.getMessage());
            finish("The host broke the protocol: " + e.getMessage() + ".");
        }
    }

    private void afterBatch() {
        try {
            if (!isClosed()) {
                sendReplies();
            }
            // What the sending has freed is taken up below, and needs no further round.
            afterBatchPending = false;
            if (!isClosed()) {
                resumeRequests();
            }
            if (isHeldBack() && !isPaused) {
                state = State.READING;
                takeInput();
            }
            awaitNextEvent();
        } catch (IOException | RuntimeException e) {
            afterBatchPending = false;
            socket.failed(e);
        }
    }

    private void awaitNextEvent() {
        if (isClosed()) {
            endIfDrained();
        } else if (state == State.FINISHING && !owesReplies()) {
            hangUp();
        } else {
            if (output.isHandedOver()) {
                wantAfterBatch();
            }
            awaitHost();
        }
    }
}
