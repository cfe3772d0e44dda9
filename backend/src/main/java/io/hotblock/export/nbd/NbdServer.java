package io.hotblock.export.nbd;

import io.hotblock.engine.Engine;
import io.hotblock.export.Gate;
import io.hotblock.export.Protocol;
import io.hotblock.export.scsi.LogicalUnits;
import io.hotblock.export.transport.ConnectionSlots;
import io.hotblock.export.transport.HostServer;
import io.hotblock.export.transport.HostSocket;
import io.hotblock.export.transport.HostTls;
import io.hotblock.settings.ServeSettings;
import java.net.InetAddress;
import org.springframework.stereotype.Component;

/** Listens for NBD on every data address. The protocol is that of doc/proto.md in the NetworkBlockDevice project. */
@Component
class NbdServer extends HostServer {
    private final HostTls tls;
    private final LogicalUnits logicalUnits;

    NbdServer(
            ServeSettings settings,
            Engine engine,
            Gate gate,
            ConnectionSlots slots,
            HostTls tls,
            LogicalUnits logicalUnits) {
        super(Protocol.NBD, settings.dataBinds(), settings.nbdPort(), engine, gate, slots);
        this.tls = tls;
        this.logicalUnits = logicalUnits;
    }

    @Override
    protected void greet(HostSocket socket, InetAddress bind) {
        new Handshake(socket, loop, gate, tls, logicalUnits).start();
    }
}
