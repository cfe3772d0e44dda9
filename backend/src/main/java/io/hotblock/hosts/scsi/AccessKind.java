package io.hotblock.hosts.scsi;

/** What a command does with the disk, which decides what can stand in its way (SPC-4, 5.13.1; SBC-3, 4.17). */
enum AccessKind {
    /** Answered for any LUN, and even while a unit attention waits. */
    DISCOVERY,
    /** No reservation keeps it out. */
    FREE,
    /** Only another host's RESERVE keeps it out. */
    STATUS,
    READ,
    /** Kept out like a write, but allowed on a read-only export. */
    CONTROL,
    WRITE
}
