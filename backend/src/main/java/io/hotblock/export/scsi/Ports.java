package io.hotblock.export.scsi;

/** The two ends of a session, as iSCSI names them. */
public record Ports(String initiatorName, long isid, String targetName, int portalGroup) {}
