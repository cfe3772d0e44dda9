package io.hotblock.hosts.nbd;

import io.hotblock.engine.Engine;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.NbdExports;
import io.hotblock.hosts.export.Protocol;
import io.hotblock.hosts.scsi.LogicalUnits;
import io.hotblock.hosts.transport.ConnectionSlots;
import io.hotblock.hosts.transport.Handshake;
import io.hotblock.hosts.transport.HostServer;
import io.hotblock.hosts.transport.HostSocket;
import io.hotblock.hosts.transport.HostTls;
import io.hotblock.platform.settings.ServeSettings;
import java.net.InetAddress;
import org.springframework.stereotype.Component;

/** Listens for NBD on every data address. The protocol is that of doc/proto.md in the NetworkBlockDevice project. */
@Component
class NbdServer extends HostServer {
    private final NbdExports exports;
    private final HostTls tls;
    private final LogicalUnits logicalUnits;

    NbdServer(
            ServeSettings settings,
            Engine engine,
            HostAccess access,
            NbdExports exports,
            ConnectionSlots slots,
            HostTls tls,
            LogicalUnits logicalUnits) {
        super(Protocol.NBD, settings.dataBinds(), settings.nbdPort(), engine, access, slots);
        this.exports = exports;
        this.tls = tls;
        this.logicalUnits = logicalUnits;
    }

    @Override
    protected Handshake greet(HostSocket socket, InetAddress bind) {
        return new Negotiation(socket, access, exports, tls, logicalUnits);
    }
}
