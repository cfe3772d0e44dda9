package io.hotblock.hosts.transport;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.IoBuffer;
import io.hotblock.hosts.export.HostSession;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries a protocol's opening messages over a socket, within a deadline. If they let the host in, the socket moves to
 * its virtual disk's loop, and becomes a {@link DataConnection}.
 *
 * <p>It never reads beyond the message in hand, so requests that a host sent early wait for that loop, and plain text
 * that was slipped in behind a request for TLS meets the TLS handshake, and ends it. Nor does it read while a reply is
 * unsent, which bounds what a host can make it hold. It keeps no I/O buffer between rounds.
 */
public abstract class Handshake implements HostSocket.User {
    private static final int SCRATCH_BYTES = 16 << 10;

    protected final HostSocket socket;

    private final String title;
    private final int timeoutSeconds;
    private EngineLoop loop;
    private Future<?> deadline;
    private ByteBuffer unsent = ByteBuffer.allocate(0);
    private @Nullable CompletableFuture<?> awaited;
    private boolean done;

    /** @param title the protocol's word for this phase, such as "login" */
    protected Handshake(HostSocket socket, String title, int timeoutSeconds) {
        this.socket = socket;
        this.title = title;
        this.timeoutSeconds = timeoutSeconds;
    }

    /** Room for the rest of the message in hand, and no more. */
    protected abstract ByteBuffer unfilled();

    /** Takes what was {@link #unfilled}, once it is full. */
    protected abstract void filled();

    /** Called while no reply is unsent: the time to change the framing, or to start TLS. */
    protected abstract void afterReplies();

    /** Once the replies are sent, the host gets its virtual disk if there is a {@link #session}, or is hung up on. */
    protected abstract boolean isOver();

    protected abstract @Nullable HostSession session();

    /** Called on the loop of the session's virtual disk. */
    protected abstract DataConnection attach();

    /** The connection is about to end, by no choice of the host's. */
    protected abstract void brokeOff(String why);

    /** Call at most once for a greeting, and once for each {@link #filled}. */
    protected final void send(ByteBuffer replies) {
        unsent = replies;
    }

    /**
     * In place of a reply: reads nothing until {@code pending} has ended, and then runs {@code next}, which may {@link
     * #send}, on this loop. If the connection ends first, {@code pending} is cancelled.
     */
    protected final void await(CompletableFuture<?> pending, Runnable next) {
        awaited = pending;
        var unused = pending.whenCompleteAsync((value, failure) -> resume(next), loop);
    }

    protected final void restartDeadline() {
        deadline.cancel(false);
        deadline = loop.schedule(this::timeOut, timeoutSeconds, TimeUnit.SECONDS);
    }

    final void start(EngineLoop firstLoop) {
        loop = firstLoop;
        deadline = loop.schedule(this::timeOut, timeoutSeconds, TimeUnit.SECONDS);
        try {
            socket.join(loop, this);
            ready(false);
        } catch (IOException | RuntimeException e) {
            socket.failed(e);
        }
    }

    @Override
    public final void ready(boolean readable) throws IOException {
        IoBuffer scratch = loop.buffers().take(SCRATCH_BYTES);
        try {
            if (readable && awaited == null && !unsent.hasRemaining()) {
                read(scratch);
            }
            if (!done) {
                write(scratch);
                proceed();
            }
        } finally {
            loop.buffers().giveBack(scratch);
        }
    }

    @Override
    public final void hangUp() {
        if (!done) {
            finish();
            if (socket.tlsFailure() != null) {
                brokeOff("TLS failed: " + socket.tlsFailure());
            }
            if (session() != null) {
                session().end();
            }
            socket.release();
            socket.disconnect();
        }
    }

    private void resume(Runnable next) {
        awaited = null;
        if (!done) {
            try {
                next.run();
                ready(false);
            } catch (IOException | RuntimeException e) {
                socket.failed(e);
            }
        }
    }

    private void read(IoBuffer scratch) throws IOException {
        ByteBuffer room = unfilled();
        int readBytes = socket.read(scratch, 0, Math.min(room.remaining(), SCRATCH_BYTES));
        if (readBytes < 0) {
            hangUp();
        } else if (!room.put(scratch.bytes().slice(0, readBytes)).hasRemaining()) {
            filled();
        }
    }

    private void write(IoBuffer scratch) throws IOException {
        if (unsent.hasRemaining()) {
            int lengthBytes = Math.min(unsent.remaining(), SCRATCH_BYTES);
            scratch.bytes().put(0, unsent, unsent.position(), lengthBytes);
            SendQueue queue = new SendQueue(loop.buffers());
            try {
                queue.add(scratch.address(), lengthBytes);
                queue.send(socket);
                unsent.position(unsent.position() + (int) queue.sentBytes());
            } finally {
                queue.free(loop.buffers());
            }
        }
    }

    private void proceed() {
        if (unsent.hasRemaining()) {
            socket.want(false, true);
        } else if (awaited != null) {
            socket.want(false, false);
        } else if (!isOver()) {
            afterReplies();
            socket.want(true, false);
        } else if (session() == null) {
            hangUp();
        } else {
            socket.leave();
            finish();
            session().export().binding().execute(() -> attach().start());
        }
    }

    private void timeOut() {
        brokeOff("Its %s took more than %d seconds.".formatted(title, timeoutSeconds));
        hangUp();
    }

    private void finish() {
        done = true;
        deadline.cancel(false);
        if (awaited != null) {
            awaited.cancel(false);
        }
    }
}
