package io.hotblock.hosts.iscsi;

import io.hotblock.engine.Engine;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.HostHistory;
import io.hotblock.hosts.export.Protocol;
import io.hotblock.hosts.iscsi.PortalGroups.Endpoints;
import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.scsi.ReservationStore;
import io.hotblock.hosts.transport.ConnectionSlots;
import io.hotblock.hosts.transport.Handshake;
import io.hotblock.hosts.transport.HostServer;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.platform.settings.ServeSettings;
import java.net.InetAddress;
import java.net.SocketException;
import org.springframework.stereotype.Component;

/** Listens for iSCSI on every data address. The protocol is that of RFC 7143, to whose sections comments refer. */
@Component
class IscsiServer extends HostServer {
    private static final int MAX_SESSION_HANDLE = 0xffff;

    private final PortalGroups portalGroups;
    private final LogicalUnits logicalUnits;
    private final HostHistory history;
    private int sessionHandle;

    IscsiServer(
            ServeSettings settings,
            Engine engine,
            HostAccess access,
            ConnectionSlots slots,
            LogicalUnits logicalUnits,
            ReservationStore reservations,
            HostHistory history)
            throws SocketException {
        super(Protocol.ISCSI, settings.dataBinds(), settings.iscsiPort(), engine, access, slots);
        this.logicalUnits = logicalUnits;
        portalGroups = new PortalGroups(settings, PortalGroups.localSubnets(), reservations::portalGroupOf);
        this.history = history;
    }

    @Override
    protected Handshake greet(HostSocket socket, InetAddress bind) {
        // No login may name a handle, as there is no second connection to add. So one that recurs does no harm.
        sessionHandle = sessionHandle % MAX_SESSION_HANDLE + 1;
        Endpoints endpoints = new Endpoints(socket.host(), socket.portal(), bind);
        Login login = new Login(access, portalGroups, endpoints, sessionHandle, history);
        return new LoginConnection(socket, login, logicalUnits);
    }
}
