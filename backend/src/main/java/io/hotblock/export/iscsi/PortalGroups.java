package io.hotblock.export.iscsi;

import io.hotblock.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each data address is a portal group, numbered from 1. */
final class PortalGroups {
    private final List<InetAddress> binds;
    private final int port;

    /** The advertised host if it is an address and not this machine's, which means that hosts come through NAT. */
    private final @Nullable InetAddress translated;

    PortalGroups(ServeSettings settings) {
        binds = settings.dataBinds().stream().distinct().toList();
        port = settings.iscsiPort();
        InetAddress advertised = NetUtil.createInetAddressFromIpAddressString(settings.advertiseHost());
        translated = advertised == null || isLocal(advertised) ? null : advertised;
    }

    /**
     * Hosts try every address that they are told, and wait long for each that is dead. So a wildcard stands for the
     * one address that is known to work, and loopback is kept from other machines.
     */
    Arrival arrival(InetSocketAddress host, InetSocketAddress portal, InetAddress bind) {
        List<String> addresses = new ArrayList<>();
        for (InetAddress other : binds) {
            if (other.isAnyLocalAddress()) {
                if (other.equals(bind)) {
                    addresses.add(targetAddress(translated == null ? portal.getAddress() : translated, other));
                }
            } else if (!other.isLoopbackAddress() || portal.getAddress().isLoopbackAddress()) {
                addresses.add(targetAddress(other, other));
            }
        }
        return new Arrival(host, portal, groupOf(bind), addresses);
    }

    private String targetAddress(InetAddress address, InetAddress bind) {
        return NetUtil.toSocketAddressString(NetUtil.toAddressString(address), port) + "," + groupOf(bind);
    }

    private int groupOf(InetAddress bind) {
        return binds.indexOf(bind) + 1;
    }

    private static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException unknown) {
            return true;
        }
    }
}
