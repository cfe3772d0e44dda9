package io.hotblock.hosts.scsi;

/** One initiator port's way to one target port. Unlike a {@link Nexus}, it is the same after a new login. */
record HostPath(String initiator, long isid, int portalGroup) {

    String initiatorPortName() {
        return "%s,i,0x%012x".formatted(initiator, isid);
    }
}
