package io.hotblock.export.iscsi;

import java.net.InetSocketAddress;
import java.util.List;

/**
 * Where a connection comes from and where it came in.
 *
 * @param targetAddresses the portals to tell this host of, as values of the key TargetAddress
 */
record Arrival(InetSocketAddress host, InetSocketAddress portal, int portalGroup, List<String> targetAddresses) {}
