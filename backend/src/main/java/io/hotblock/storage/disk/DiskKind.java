package io.hotblock.storage.disk;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What a disk's path names. */
public enum DiskKind {
    @JsonProperty("device")
    DEVICE,
    @JsonProperty("partition")
    PARTITION,
    @JsonProperty("file")
    FILE
}
