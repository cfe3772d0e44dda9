package io.hotblock.cli;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** For lists of virtual disks. An offline one's cache is not loaded, and its zero must not pass for "nothing to lose". */
final class CacheColumns {
    static final Layout.Column MODE =
            new Layout.Column("MODE", "mode", disk -> disk.at(isOffline(disk) ? "/cache/mode" : "/cache/activeMode"));

    static final Layout.Column DIRTY = new Layout.Column(
            "DIRTY",
            "dirtyBytes",
            disk -> isOffline(disk) && disk.hasNonNull("cache")
                    ? JsonNodeFactory.instance.stringNode("unknown")
                    : disk.at("/cache/dirtyBytes"));

    private CacheColumns() {}

    private static boolean isOffline(JsonNode disk) {
        return disk.path("state").asString("").equals("offline");
    }
}
