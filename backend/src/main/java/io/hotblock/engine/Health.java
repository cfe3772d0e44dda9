package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The state of a pool, a virtual disk or a cache. */
public enum Health {
    @JsonProperty("online")
    ONLINE,
    @JsonProperty("degraded")
    DEGRADED,
    /** Only of a pool. */
    @JsonProperty("rebuilding")
    REBUILDING,
    @JsonProperty("offline")
    OFFLINE
}
