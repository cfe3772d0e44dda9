package io.hotblock.export.iscsi;

import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Where a connection comes from and where it came in.
 *
 * @param bind the data address that took it, which may be a wildcard
 */
record Arrival(InetSocketAddress host, InetSocketAddress portal, InetAddress bind) {}
