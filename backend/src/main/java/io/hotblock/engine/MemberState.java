package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What the engine makes of a disk that belongs to something open. For the disk itself, the API shows a {@link DiskState}. */
public enum MemberState {
    @JsonProperty("online")
    ONLINE,
    @JsonProperty("rebuilding")
    REBUILDING,
    @JsonProperty("failed")
    FAILED,
    @JsonProperty("missing")
    MISSING,
    /** A disk that is back after its ejection, and can only rejoin empty. */
    @JsonProperty("stale")
    STALE;

    /** Whether its pool or cache does without it. */
    public boolean isOut() {
        return this != ONLINE && this != REBUILDING;
    }
}
