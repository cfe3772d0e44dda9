package io.hotblock.export.scsi;

import java.util.Locale;

/** One initiator port's way to one target port. Unlike a {@link Nexus}, it is the same after a new login. */
record HostPath(String initiator, long isid, int portalGroup) {
    static HostPath of(Ports ports) {
        return new HostPath(ports.initiatorName().toLowerCase(Locale.ROOT), ports.isid(), ports.portalGroup());
    }

    String initiatorPortName() {
        return "%s,i,0x%012x".formatted(initiator, isid);
    }
}
