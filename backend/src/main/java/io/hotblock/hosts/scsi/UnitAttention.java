package io.hotblock.hosts.scsi;

/** What a host is told once, in place of its next command's result. The first here is told first. */
enum UnitAttention {
    POWER_ON_OR_RESET(0x2900),
    LOGICAL_UNIT_RESET(0x2903),
    COMMANDS_CLEARED(0x2f00),
    RESERVATIONS_PREEMPTED(0x2a03),
    RESERVATIONS_RELEASED(0x2a04),
    REGISTRATIONS_PREEMPTED(0x2a05),
    CAPACITY_CHANGED(0x2a09),
    MODE_PARAMETERS_CHANGED(0x2a01);

    private final int code;

    UnitAttention(int code) {
        this.code = code;
    }

    Sense sense() {
        return Sense.attention(code);
    }
}
