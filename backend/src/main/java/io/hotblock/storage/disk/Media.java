package io.hotblock.storage.disk;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What a disk is made of. */
public enum Media {
    @JsonProperty("hdd")
    HDD,
    @JsonProperty("ssd")
    SSD
}
