package io.hotblock.appliance.peer;

import java.util.List;

/** What needs a peer. It lies in a package that uses this one. */
public interface PeerUsers {
    /** The names of the virtual disks that are replicated to it. */
    List<String> virtualDisksOf(String peer);
}
