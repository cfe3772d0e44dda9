package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** When a write is acknowledged: from the hard disks, or from the SSDs. */
public enum CacheMode {
    @JsonProperty("write-through")
    WRITE_THROUGH,
    @JsonProperty("write-back")
    WRITE_BACK
}
