package io.hotblock.export.nbd;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.export.Gate;
import io.hotblock.export.Protocol;
import io.hotblock.export.transport.ConnectionSlots;
import io.hotblock.export.transport.HostTls;
import io.hotblock.export.transport.Portal;
import io.hotblock.problem.CommandFailure;
import io.hotblock.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** Listens for NBD on every data address. The protocol is that of doc/proto.md in the NetworkBlockDevice project. */
@Component
class NbdServer implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(NbdServer.class);

    /** After the virtual disks are restored, and before they close. */
    private static final int PHASE = 200;

    private final ServeSettings settings;
    private final Gate gate;
    private final ConnectionSlots slots;
    private final HostTls tls;

    /** Where handshakes run. Pools fill the loops from the first, so this one is the likeliest to be idle. */
    private final EngineLoop loop;

    private final List<Portal> portals = new CopyOnWriteArrayList<>();

    NbdServer(ServeSettings settings, Engine engine, Gate gate, ConnectionSlots slots, HostTls tls) {
        this.settings = settings;
        this.gate = gate;
        this.slots = slots;
        this.tls = tls;
        loop = engine.loops().get(engine.loops().size() - 1);
    }

    @Override
    public void start() {
        gate.open(Protocol.NBD);
        boolean ipv6Only = settings.dataBinds().stream().anyMatch(Inet4Address.class::isInstance);
        for (InetAddress bind : new LinkedHashSet<>(settings.dataBinds())) {
            InetSocketAddress address = new InetSocketAddress(bind, settings.nbdPort());
            String where = NetUtil.toSocketAddressString(NetUtil.toAddressString(bind), settings.nbdPort());
            try {
                portals.add(Portal.open(
                        address, ipv6Only, loop, slots, socket -> new Handshake(socket, loop, gate, tls).start()));
            } catch (IOException e) {
                stop();
                throw new CommandFailure(
                        "Cannot serve NBD on %s (%s). Check --data-bind and --nbd-port."
                                .formatted(where, e.getMessage()),
                        e);
            }
            log.info("Serving NBD on {}", where);
        }
    }

    @Override
    public void stop() {
        portals.forEach(Portal::stop);
        portals.clear();
        gate.close(Protocol.NBD);
    }

    @Override
    public boolean isRunning() {
        return !portals.isEmpty();
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
