package io.hotblock.hosts.transport;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.hosts.export.HostAccess;
import io.hotblock.hosts.export.Protocol;
import io.hotblock.platform.problem.CommandFailure;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * Listens for one protocol on every data address. A protocol is one of these, a {@link Handshake} and a
 * {@link DataConnection}.
 */
public abstract class HostServer implements SmartLifecycle {
    /** After the virtual disks are restored, and before they close. */
    private static final int PHASE = 200;

    protected final HostAccess access;

    /** Where handshakes run. Pools fill the loops from the first, so this one is the likeliest to be idle. */
    private final EngineLoop loop;

    private final Protocol protocol;
    private final List<InetAddress> binds;
    private final int port;
    private final ConnectionSlots slots;
    private final List<Portal> portals = new CopyOnWriteArrayList<>();

    protected HostServer(
            Protocol protocol,
            List<InetAddress> binds,
            int port,
            Engine engine,
            HostAccess access,
            ConnectionSlots slots) {
        this.protocol = protocol;
        this.binds = binds.stream().distinct().toList();
        this.port = port;
        this.access = access;
        this.slots = slots;
        loop = engine.loops().get(engine.loops().size() - 1);
    }

    /** Takes a new connection, on {@link #loop}. It came in on {@code bind}, which may be a wildcard. */
    protected abstract Handshake greet(HostSocket socket, InetAddress bind);

    @Override
    public void start() {
        access.open(protocol);
        String title = protocol.title();
        boolean ipv6Only = binds.stream().anyMatch(Inet4Address.class::isInstance);
        for (InetAddress bind : binds) {
            InetSocketAddress address = new InetSocketAddress(bind, port);
            String where = NetUtil.toSocketAddressString(NetUtil.toAddressString(bind), port);
            try {
                portals.add(Portal.open(
                        address,
                        ipv6Only,
                        loop,
                        slots,
                        socket -> greet(socket, bind).start(loop)));
            } catch (IOException e) {
                stop();
                throw new CommandFailure(
                        "Cannot serve %s on %s (%s). Check --data-bind and --%s-port."
                                .formatted(title, where, e.getMessage(), title.toLowerCase(Locale.ROOT)),
                        e);
            }
            LoggerFactory.getLogger(getClass()).info("Serving {} on {}", title, where);
        }
    }

    @Override
    public void stop() {
        portals.forEach(Portal::stop);
        portals.clear();
        access.close(protocol);
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    @Override
    public boolean isRunning() {
        return !portals.isEmpty();
    }
}
