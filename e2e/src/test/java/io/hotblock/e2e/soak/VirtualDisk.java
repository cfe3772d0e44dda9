package io.hotblock.e2e.soak;

import static io.hotblock.e2e.Tools.MIB;

import tools.jackson.databind.JsonNode;

/** An exported virtual disk, and the SSDs that are set aside for its own cache. */
record VirtualDisk(String name, boolean adopted, JsonNode export, Ssds ssds, Promise promise) {
    static final int SIZE_BYTES = 48 * MIB;
    static final int SECTORS = SIZE_BYTES / Stamps.SECTOR_BYTES;

    String path() {
        return "/virtual-disks/" + name;
    }

    String cachePath() {
        return path() + "/ssd-cache";
    }
}
