package io.hotblock.hosts.scsi;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Whom a persistent reservation keeps out, and from what. */
enum ReservationType {
    @JsonProperty("write-exclusive")
    WRITE_EXCLUSIVE(1),
    @JsonProperty("exclusive-access")
    EXCLUSIVE_ACCESS(3),
    @JsonProperty("write-exclusive-registrants-only")
    WRITE_EXCLUSIVE_REGISTRANTS_ONLY(5),
    @JsonProperty("exclusive-access-registrants-only")
    EXCLUSIVE_ACCESS_REGISTRANTS_ONLY(6),
    @JsonProperty("write-exclusive-all-registrants")
    WRITE_EXCLUSIVE_ALL_REGISTRANTS(7),
    @JsonProperty("exclusive-access-all-registrants")
    EXCLUSIVE_ACCESS_ALL_REGISTRANTS(8);

    private final int code;

    ReservationType(int code) {
        this.code = code;
    }

    /** From byte 2 of the CDB, whose upper half is the scope. Only 0, the whole unit, is one. */
    static ReservationType of(int scopeAndType) throws ScsiFailure {
        for (ReservationType type : values()) {
            if (type.code == scopeAndType) {
                return type;
            }
        }
        throw ScsiFailure.invalidField(2);
    }

    byte code() {
        return (byte) code;
    }

    boolean letsAnyoneRead() {
        return this == WRITE_EXCLUSIVE
                || this == WRITE_EXCLUSIVE_REGISTRANTS_ONLY
                || this == WRITE_EXCLUSIVE_ALL_REGISTRANTS;
    }

    boolean admitsRegistrants() {
        return this != WRITE_EXCLUSIVE && this != EXCLUSIVE_ACCESS;
    }

    boolean isHeldByAll() {
        return this == WRITE_EXCLUSIVE_ALL_REGISTRANTS || this == EXCLUSIVE_ACCESS_ALL_REGISTRANTS;
    }
}
