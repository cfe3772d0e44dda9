package io.hotblock.export.iscsi;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.IoBuffer;
import io.hotblock.export.iscsi.session.LoggedIn;
import io.hotblock.export.transport.HostSocket;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a {@link Login} over a socket. Then it carries the {@link Discovery} too, or hands the socket on.
 *
 * <p>It never reads beyond the PDU in hand, so commands that a host sent early wait in the kernel for the next user.
 * Nor does it read while a response is unsent, which bounds what a host can make it hold. It keeps no I/O buffer
 * between rounds.
 */
final class LoginConnection implements HostSocket.User {
    /** For a whole login, and between the requests of a discovery session. */
    private static final int TIMEOUT_SECONDS = 15;

    private final HostSocket socket;
    private final EngineLoop loop;
    private final Login login;
    private final Consumer<LoggedIn> nextUser;

    private Framing framing = new Framing(false, false);
    private ByteBuffer unsent = ByteBuffer.allocate(0);
    private @Nullable Discovery discovery;
    private Future<?> deadline;
    private boolean done;

    LoginConnection(HostSocket socket, EngineLoop loop, Login login, Consumer<LoggedIn> nextUser) {
        this.socket = socket;
        this.loop = loop;
        this.login = login;
        this.nextUser = nextUser;
    }

    void start() {
        deadline = loop.schedule(this::timeOut, TIMEOUT_SECONDS, TimeUnit.SECONDS);
        try {
            socket.join(loop, this);
        } catch (RuntimeException e) {
            socket.failed(e);
        }
    }

    @Override
    public void ready(boolean readable) throws IOException {
        IoBuffer scratch = loop.buffers().take(2 * Pdu.MAX_DATA_BYTES);
        try {
            if (readable && !unsent.hasRemaining()) {
                receive(scratch);
            }
            if (!done) {
                send(scratch);
                proceed();
            }
        } catch (ProtocolException e) {
            if (discovery == null) {
                login.report(e.getMessage());
            }
            hangUp();
        } finally {
            loop.buffers().giveBack(scratch);
        }
    }

    @Override
    public void hangUp() {
        if (!done) {
            finish();
            if (login.session() != null) {
                login.session().end();
            }
            socket.release();
            socket.disconnect();
        }
    }

    private void receive(IoBuffer scratch) throws IOException {
        int readBytes = socket.read(scratch, 0, framing.unfilled().remaining());
        if (readBytes < 0) {
            hangUp();
            return;
        }
        framing.unfilled().put(scratch.bytes().slice(0, readBytes));
        Pdu request = framing.take();
        if (request == null) {
            return;
        }
        if (discovery == null) {
            unsent = framing.encode(login.receive(request));
            return;
        }
        deadline.cancel(false);
        deadline = loop.schedule(this::timeOut, TIMEOUT_SECONDS, TimeUnit.SECONDS);
        Pdu response = discovery.receive(request);
        if (response != null) {
            unsent = framing.encode(response);
        }
    }

    private void send(IoBuffer scratch) throws IOException {
        if (unsent.hasRemaining()) {
            int lengthBytes = Math.min(unsent.remaining(), scratch.capacityBytes());
            scratch.bytes().put(0, unsent, unsent.position(), lengthBytes);
            unsent.position(unsent.position() + socket.write(scratch, lengthBytes));
        }
    }

    private void proceed() {
        if (unsent.hasRemaining()) {
            socket.want(false, true);
        } else if (login.hasFailed() || (discovery != null && discovery.isOver())) {
            hangUp();
        } else if (login.session() != null) {
            LoggedIn loggedIn = login.loggedIn();
            socket.leave();
            finish();
            nextUser.accept(loggedIn);
        } else {
            if (login.hasSucceeded() && discovery == null) {
                discovery = login.discovery();
                framing = discovery.framing();
            }
            socket.want(true, false);
        }
    }

    private void timeOut() {
        if (discovery == null && login.hasBegun()) {
            login.report("Its login took more than " + TIMEOUT_SECONDS + " seconds.");
        }
        hangUp();
    }

    private void finish() {
        done = true;
        deadline.cancel(false);
    }
}
