package io.hotblock.hosts.export;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the host on one connection.
 *
 * @param portal the appliance's end of the connection
 * @param initiator null for NBD
 */
public record Peer(
        InetSocketAddress host,
        InetSocketAddress portal,
        boolean encrypted,
        @Nullable Initiator initiator) {

    public static Peer nbd(InetSocketAddress host, InetSocketAddress portal, boolean encrypted) {
        return new Peer(host, portal, encrypted, null);
    }

    public static Peer iscsi(InetSocketAddress host, InetSocketAddress portal, Initiator initiator) {
        return new Peer(host, portal, false, initiator);
    }

    Protocol protocol() {
        return initiator == null ? Protocol.NBD : Protocol.ISCSI;
    }

    public String address() {
        return NetUtil.toAddressString(host.getAddress());
    }
}
