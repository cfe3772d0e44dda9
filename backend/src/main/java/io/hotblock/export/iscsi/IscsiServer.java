package io.hotblock.export.iscsi;

import io.hotblock.engine.Engine;
import io.hotblock.export.Gate;
import io.hotblock.export.HostHistory;
import io.hotblock.export.Protocol;
import io.hotblock.export.iscsi.session.FullFeature;
import io.hotblock.export.iscsi.session.LoggedIn;
import io.hotblock.export.scsi.LogicalUnits;
import io.hotblock.export.scsi.ReservationStore;
import io.hotblock.export.transport.ConnectionSlots;
import io.hotblock.export.transport.HostServer;
import io.hotblock.export.transport.HostSocket;
import io.hotblock.settings.ServeSettings;
import java.net.InetAddress;
import java.net.SocketException;
import org.springframework.stereotype.Component;

/** Listens for iSCSI on every data address. The protocol is that of RFC 7143, to whose sections comments refer. */
@Component
class IscsiServer extends HostServer {
    private static final int MAX_SESSION_HANDLE = 0xffff;

    private final PortalGroups portalGroups;
    private final LogicalUnits logicalUnits;
    private final RefusalLog refusals;
    private int sessionHandle;

    IscsiServer(
            ServeSettings settings,
            Engine engine,
            Gate gate,
            ConnectionSlots slots,
            LogicalUnits logicalUnits,
            ReservationStore reservations,
            HostHistory history)
            throws SocketException {
        super(Protocol.ISCSI, settings.dataBinds(), settings.iscsiPort(), engine, gate, slots);
        this.logicalUnits = logicalUnits;
        portalGroups = new PortalGroups(settings, PortalGroups.localSubnets(), reservations::portalGroupOf);
        refusals = new RefusalLog(history);
    }

    @Override
    protected void greet(HostSocket socket, InetAddress bind) {
        // No login may name a handle, as there is no second connection to add. So one that recurs does no harm.
        sessionHandle = sessionHandle % MAX_SESSION_HANDLE + 1;
        Arrival arrival = new Arrival(socket.host(), socket.portal(), bind);
        Login login = new Login(gate, portalGroups, arrival, sessionHandle, refusals);
        new LoginConnection(socket, loop, login, loggedIn -> serve(socket, loggedIn)).start();
    }

    private void serve(HostSocket socket, LoggedIn loggedIn) {
        loggedIn.session().offer().loop().execute(() -> new FullFeature(socket, loggedIn, logicalUnits).start());
    }
}
