package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The state of a disk. */
public enum DiskState {
    @JsonProperty("online")
    ONLINE,
    @JsonProperty("failed")
    FAILED,
    @JsonProperty("missing")
    MISSING
}
