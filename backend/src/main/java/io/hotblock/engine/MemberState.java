package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What the engine makes of a disk that belongs to something open. The API shows a {@link DiskState}. */
public enum MemberState {
    @JsonProperty("online")
    ONLINE,
    @JsonProperty("failed")
    FAILED,
    @JsonProperty("missing")
    MISSING,
    /** An SSD that is back after its ejection, and can only rejoin empty. */
    @JsonProperty("stale")
    STALE
}
