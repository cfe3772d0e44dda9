package io.hotblock.hosts.iscsi;

import io.hotblock.hosts.export.Network;
import io.hotblock.hosts.export.Target;
import io.hotblock.platform.settings.ServeSettings;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** Each data address is a portal group of every target. */
final class PortalGroups {
    private final List<InetAddress> binds;
    private final int port;
    private final List<Network> subnets;
    private final ToIntBiFunction<UUID, InetAddress> tags;

    /** The advertised host if it is an address and not this machine's, which means that hosts come through NAT. */
    private final @Nullable InetAddress translated;

    /**
     * Where a connection comes from and where it came in.
     *
     * @param bind the data address that took it, which may be a wildcard
     */
    record Endpoints(InetSocketAddress host, InetSocketAddress portal, InetAddress bind) {}

    /**
     * @param subnets those that this machine is on
     * @param tags gives a virtual disk's tag for a data address
     */
    PortalGroups(ServeSettings settings, List<Network> subnets, ToIntBiFunction<UUID, InetAddress> tags) {
        binds = settings.dataBinds().stream().distinct().toList();
        port = settings.iscsiPort();
        this.subnets = subnets;
        this.tags = tags;
        InetAddress advertised = NetUtil.createInetAddressFromIpAddressString(settings.advertiseHost());
        translated = advertised == null || isLocal(advertised) ? null : advertised;
    }

    static List<Network> localSubnets() throws SocketException {
        return NetworkInterface.networkInterfaces()
                .flatMap(each -> each.getInterfaceAddresses().stream())
                .map(own -> Network.around(own.getAddress(), own.getNetworkPrefixLength()))
                .toList();
    }

    int tagOf(Target target, InetAddress bind) {
        return tags.applyAsInt(target.virtualDiskId(), bind);
    }

    /**
     * The values of the key TargetAddress. Hosts try every address that they are told, and Proxmox does so for ever.
     * So a wildcard stands for the one address that is known to work, and the rest are told only to those who may
     * use them.
     */
    List<String> addressesOf(Target target, Endpoints endpoints) {
        List<String> addresses = new ArrayList<>();
        InetAddress reached = endpoints.portal().getAddress();
        for (InetAddress bind : binds) {
            if (bind.equals(endpoints.bind())) {
                boolean isTranslated = bind.isAnyLocalAddress() && translated != null;
                addresses.add(targetAddress(isTranslated ? translated : reached, tagOf(target, bind)));
            } else if (!bind.isAnyLocalAddress() && mayUse(bind, target, reached)) {
                addresses.add(targetAddress(bind, tagOf(target, bind)));
            }
        }
        return addresses;
    }

    /** On the subnet that the host has reached, or on one from which the export lets hosts in. */
    private boolean mayUse(InetAddress bind, Target target, InetAddress reached) {
        return (!bind.isLoopbackAddress() || reached.isLoopbackAddress())
                && subnets.stream()
                        .filter(subnet -> subnet.contains(bind))
                        .anyMatch(subnet -> subnet.contains(reached)
                                || target.allow().stream().anyMatch(subnet::overlaps));
    }

    private String targetAddress(InetAddress address, int tag) {
        return NetUtil.toSocketAddressString(NetUtil.toAddressString(address), port) + "," + tag;
    }

    private static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException unknown) {
            return true;
        }
    }
}
