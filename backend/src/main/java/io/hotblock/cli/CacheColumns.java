package io.hotblock.cli;

import tools.jackson.databind.JsonNode;

/** For lists of virtual disks. An offline one's cache is not loaded, and so runs in no mode. */
final class CacheColumns {
    static final Layout.Column MODE =
            new Layout.Column("MODE", "mode", disk -> disk.at(isOffline(disk) ? "/cache/mode" : "/cache/activeMode"));

    static final Layout.Column DIRTY = Layout.column("DIRTY", "cache/dirtyBytes");

    private CacheColumns() {}

    private static boolean isOffline(JsonNode disk) {
        return disk.path("state").asString("").equals("offline");
    }
}
