package io.hotblock.export.nbd;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.IoBuffer;
import io.hotblock.export.Gate;
import io.hotblock.export.Peer;
import io.hotblock.export.Session;
import io.hotblock.export.scsi.LogicalUnits;
import io.hotblock.export.transport.HostSocket;
import io.hotblock.export.transport.HostTls;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Carries a {@link Negotiation} over a socket, then moves the socket to its virtual disk's loop.
 *
 * <p>It never reads beyond the message in hand, so requests that a host sent early wait for that loop, and
 * plain text that was slipped in behind STARTTLS meets the TLS handshake, and ends it. Nor does it read while a reply
 * is unsent, which bounds what a host can make it hold.
 */
final class Handshake implements HostSocket.User {
    static final int TIMEOUT_SECONDS = 10;

    private final HostSocket socket;
    private final EngineLoop loop;
    private final HostTls tls;
    private final LogicalUnits logicalUnits;
    private final Negotiation negotiation;

    /** Null once the handshake is over. */
    private IoBuffer scratch;

    private Future<?> deadline;
    private ByteBuffer unsent;
    private int receivedBytes;

    Handshake(HostSocket socket, EngineLoop loop, Gate gate, HostTls tls, LogicalUnits logicalUnits) {
        this.socket = socket;
        this.loop = loop;
        this.tls = tls;
        this.logicalUnits = logicalUnits;
        negotiation = new Negotiation(gate, Peer.nbd(socket.host(), socket.portal(), false));
    }

    void start() {
        deadline = loop.schedule(this::timeOut, TIMEOUT_SECONDS, TimeUnit.SECONDS);
        scratch = loop.buffers().take(Negotiation.MAX_OPTION_BYTES);
        unsent = negotiation.takeReplies();
        try {
            socket.join(loop, this);
            ready(false);
        } catch (IOException | RuntimeException e) {
            socket.failed(e);
        }
    }

    @Override
    public void ready(boolean readable) throws IOException {
        if (readable && !unsent.hasRemaining() && !receive()) {
            hangUp();
            return;
        }
        send();
        if (!unsent.hasRemaining() && negotiation.awaitsTls()) {
            socket.startTls(tls);
            negotiation.tlsStarted();
        } else if (unsent.hasRemaining() || !negotiation.isOver()) {
            socket.want(!unsent.hasRemaining(), unsent.hasRemaining());
        } else if (negotiation.session() == null) {
            hangUp();
        } else {
            moveToOwner(negotiation.session());
        }
    }

    @Override
    public void hangUp() {
        if (scratch != null) {
            finish();
            if (socket.tlsFailure() != null) {
                negotiation.brokeOff("TLS failed: " + socket.tlsFailure());
            }
            if (negotiation.session() != null) {
                negotiation.session().end();
            }
            socket.release();
            socket.disconnect();
        }
    }

    private void timeOut() {
        negotiation.brokeOff("Its handshake took more than " + TIMEOUT_SECONDS + " seconds.");
        hangUp();
    }

    /** Returns false if the host has left. */
    private boolean receive() throws IOException {
        int readBytes = socket.read(scratch, receivedBytes, negotiation.wantedBytes() - receivedBytes);
        if (readBytes < 0) {
            return false;
        }
        receivedBytes += readBytes;
        if (receivedBytes == negotiation.wantedBytes()) {
            ByteBuffer message = ByteBuffer.allocate(receivedBytes).put(0, scratch.bytes(), 0, receivedBytes);
            receivedBytes = 0;
            negotiation.receive(message);
            unsent = negotiation.takeReplies();
        }
        return true;
    }

    private void send() throws IOException {
        if (unsent.hasRemaining()) {
            int lengthBytes = Math.min(unsent.remaining(), scratch.capacityBytes());
            scratch.bytes().put(0, unsent, unsent.position(), lengthBytes);
            unsent.position(unsent.position() + socket.write(scratch, lengthBytes));
        }
    }

    private void moveToOwner(Session session) {
        socket.leave();
        finish();
        boolean structured = negotiation.structuredReplies();
        session.offer().loop().execute(() -> new Transmission(socket, session, structured, logicalUnits).start());
    }

    private void finish() {
        deadline.cancel(false);
        loop.buffers().giveBack(scratch);
        scratch = null;
    }
}
