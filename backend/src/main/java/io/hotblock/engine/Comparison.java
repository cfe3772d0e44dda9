package io.hotblock.engine;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The reply to {@link Command.CompareDisk}; {@code protocol/comparison.rs} explains the fields. */
public record Comparison(Likeness likeness, Hardware hardware, int matching, boolean isPlausible) {
    public enum Likeness {
        @JsonProperty("same")
        SAME,
        @JsonProperty("blank")
        BLANK,
        @JsonProperty("changed")
        CHANGED,
        @JsonProperty("older")
        OLDER
    }

    public enum Hardware {
        @JsonProperty("same")
        SAME,
        @JsonProperty("other")
        OTHER,
        @JsonProperty("unknown")
        UNKNOWN
    }

    public boolean hasSameData() {
        return likeness == Likeness.SAME;
    }

    public boolean isSameHardware() {
        return hardware == Hardware.SAME;
    }

    /** Whether it is the adopted disk itself, as far as that can be told: a copy on other hardware is not. */
    public boolean isRecognised() {
        return isSameHardware() || (hasSameData() && hardware == Hardware.UNKNOWN);
    }
}
