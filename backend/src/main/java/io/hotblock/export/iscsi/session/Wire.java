package io.hotblock.export.iscsi.session;

/** The numbers of RFC 7143, section 11. */
final class Wire {
    static final int HEADER_BYTES = 48;
    static final int DIGEST_BYTES = 4;
    static final int NO_TAG = -1;

    static final int NOP_OUT = 0x00;
    static final int SCSI_COMMAND = 0x01;
    static final int TASK_MANAGEMENT = 0x02;
    static final int TEXT = 0x04;
    static final int DATA_OUT = 0x05;
    static final int LOGOUT = 0x06;
    static final int SNACK = 0x10;

    static final int NOP_IN = 0x20;
    static final int SCSI_RESPONSE = 0x21;
    static final int TASK_MANAGEMENT_RESPONSE = 0x22;
    static final int TEXT_RESPONSE = 0x24;
    static final int DATA_IN = 0x25;
    static final int LOGOUT_RESPONSE = 0x26;
    static final int READY_TO_TRANSFER = 0x31;
    static final int REJECT = 0x3f;

    static final int FINAL = 0x80;

    // Where the fields lie that most headers have.
    static final int LUN_AT = 8;
    static final int TASK_TAG_AT = 16;
    static final int TRANSFER_TAG_AT = 20;
    static final int CMD_SN_AT = 24;
    static final int STAT_SN_AT = 24;
    static final int EXP_CMD_SN_AT = 28;
    static final int MAX_CMD_SN_AT = 32;
    static final int DATA_SN_AT = 36;
    static final int BUFFER_OFFSET_AT = 40;
    static final int COUNT_AT = 44;

    // The reasons of a Reject.
    static final int DATA_DIGEST_ERROR = 0x02;
    static final int PROTOCOL_ERROR = 0x04;
    static final int NOT_SUPPORTED = 0x05;
    static final int TOO_MANY_IMMEDIATE = 0x06;
    static final int OUT_OF_RESOURCES = 0x0a;

    private Wire() {}

    /** Data is padded to whole words. */
    static int padding(int dataBytes) {
        return -dataBytes & 3;
    }
}
