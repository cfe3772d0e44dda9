package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.export.HostSession;
import io.hotblock.hosts.iscsi.session.FullFeature;
import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.transport.DataConnection;
import io.hotblock.hosts.transport.Handshake;
import io.hotblock.hosts.transport.HostSocket;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Gives whole PDUs to a {@link Login}, and then to the {@link Discovery}, if that is what the host logged in to. */
final class LoginConnection extends Handshake {
    /** For a whole login, and between the requests of a discovery session. */
    private static final int TIMEOUT_SECONDS = 15;

    private final Login login;
    private final LogicalUnits logicalUnits;

    private Framing framing = new Framing(false, false);
    private @Nullable Discovery discovery;

    LoginConnection(HostSocket socket, Login login, LogicalUnits logicalUnits) {
        super(socket, "login", TIMEOUT_SECONDS);
        this.login = login;
        this.logicalUnits = logicalUnits;
    }

    @Override
    protected ByteBuffer unfilled() {
        return framing.unfilled();
    }

    @Override
    protected void filled() {
        try {
            Pdu request = framing.take();
            Pdu response = request == null ? null : respond(request);
            if (response != null) {
                send(framing.encode(response));
            }
        } catch (ProtocolException e) {
            if (discovery == null) {
                login.report(e.getMessage());
            }
            hangUp();
        }
    }

    private @Nullable Pdu respond(Pdu request) throws ProtocolException {
        if (discovery == null) {
            return login.receive(request);
        }
        restartDeadline();
        return discovery.receive(request);
    }

    @Override
    protected void afterReplies() {
        if (login.hasSucceeded() && discovery == null) {
            discovery = login.discovery();
            framing = discovery.framing();
        }
    }

    @Override
    protected boolean isOver() {
        return login.hasFailed() || login.session() != null || (discovery != null && discovery.isOver());
    }

    @Override
    protected @Nullable HostSession session() {
        return login.session();
    }

    @Override
    protected DataConnection attach() {
        return new FullFeature(socket, login.loggedIn(), logicalUnits);
    }

    @Override
    protected void brokeOff(String why) {
        if (discovery == null && login.hasBegun()) {
            login.report(why);
        }
    }
}
