package io.hotblock.hosts.iscsi.session;

/** The numbers of RFC 7143, section 11. */
public final class Wire {
    public static final int HEADER_BYTES = 48;
    public static final int DIGEST_BYTES = 4;
    public static final int NO_TAG = -1;

    public static final int NOP_OUT = 0x00;
    static final int SCSI_COMMAND = 0x01;
    static final int TASK_MANAGEMENT = 0x02;
    public static final int TEXT = 0x04;
    static final int DATA_OUT = 0x05;
    public static final int LOGOUT = 0x06;
    static final int SNACK = 0x10;

    public static final int NOP_IN = 0x20;
    static final int SCSI_RESPONSE = 0x21;
    static final int TASK_MANAGEMENT_RESPONSE = 0x22;
    public static final int TEXT_RESPONSE = 0x24;
    static final int DATA_IN = 0x25;
    public static final int LOGOUT_RESPONSE = 0x26;
    static final int READY_TO_TRANSFER = 0x31;
    public static final int REJECT = 0x3f;

    /** In a login, this is Transit. */
    public static final int FINAL = 0x80;

    /** In the flags of text, which goes on in the next PDU. */
    public static final int CONTINUE = 0x40;

    // Where the fields lie that most headers have.
    static final int LUN_AT = 8;
    public static final int TASK_TAG_AT = 16;
    public static final int TRANSFER_TAG_AT = 20;
    public static final int CMD_SN_AT = 24;
    public static final int STAT_SN_AT = 24;
    public static final int EXP_CMD_SN_AT = 28;
    public static final int MAX_CMD_SN_AT = 32;
    static final int DATA_SN_AT = 36;
    static final int BUFFER_OFFSET_AT = 40;
    static final int COUNT_AT = 44;

    // The reasons of a Reject.
    static final int DATA_DIGEST_ERROR = 0x02;
    public static final int PROTOCOL_ERROR = 0x04;
    static final int NOT_SUPPORTED = 0x05;
    static final int TOO_MANY_IMMEDIATE = 0x06;
    public static final int INVALID_FIELD = 0x09;
    static final int OUT_OF_RESOURCES = 0x0a;

    private Wire() {}

    /** Data is padded to whole words. */
    public static int padding(int dataBytes) {
        return -dataBytes & 3;
    }
}
