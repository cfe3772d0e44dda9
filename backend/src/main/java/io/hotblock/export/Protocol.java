package io.hotblock.export;

import com.fasterxml.jackson.annotation.JsonProperty;

/** How hosts reach a virtual disk. */
public enum Protocol {
    @JsonProperty("nbd")
    NBD,
    @JsonProperty("iscsi")
    ISCSI
}
