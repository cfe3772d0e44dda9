package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;

/**
 * The outcome of the last look for a disk.
 *
 * @param error why it is not online
 * @param device what was at its path, if anything: the disk itself only when that is online
 * @param busy whether something had it mounted or open exclusively
 */
record Presence(DiskState state, String error, Device device, boolean busy) {
    static final Presence UNKNOWN = missing("Hotblock is still looking for it.", null);

    static Presence online(Device device, boolean busy) {
        return new Presence(DiskState.ONLINE, null, device, busy);
    }

    static Presence missing(String error, Device instead) {
        return new Presence(DiskState.MISSING, error, instead, false);
    }

    boolean isOnline() {
        return state == DiskState.ONLINE;
    }
}
