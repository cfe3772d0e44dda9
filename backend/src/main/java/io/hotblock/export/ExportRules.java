package io.hotblock.export;

import java.net.InetAddress;
import java.util.List;

/** Who may use a virtual disk, and how. */
record ExportRules(List<Protocol> protocols, List<Network> allow, boolean readOnly) {

    boolean permits(Protocol protocol, InetAddress host) {
        return protocols.contains(protocol) && allow.stream().anyMatch(network -> network.contains(host));
    }

    List<String> cidrs() {
        return allow.stream().map(Network::cidr).toList();
    }
}
