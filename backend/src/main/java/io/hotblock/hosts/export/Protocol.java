package io.hotblock.hosts.export;

import com.fasterxml.jackson.annotation.JsonProperty;

/** How hosts reach a virtual disk. */
public enum Protocol {
    @JsonProperty("nbd")
    NBD("NBD"),
    @JsonProperty("iscsi")
    ISCSI("iSCSI");

    private final String title;

    Protocol(String title) {
        this.title = title;
    }

    /** Its name for people. */
    public String title() {
        return title;
    }

    /** Whether a host can prove a secret, and gives its name. */
    boolean checksCredentials() {
        return this == ISCSI;
    }
}
