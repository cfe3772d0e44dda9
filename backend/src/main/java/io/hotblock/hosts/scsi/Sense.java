package io.hotblock.hosts.scsi;

import java.nio.ByteBuffer;

/**
 * Why a command failed (SPC-4, 4.5).
 *
 * @param code the additional sense code, then its qualifier
 * @param specific the three sense-key-specific bytes
 * @param information negative if there is none
 */
record Sense(int key, int code, int specific, int information) {
    private static final int NOT_READY = 2;
    private static final int MEDIUM_ERROR = 3;
    private static final int HARDWARE_ERROR = 4;
    private static final int ILLEGAL_REQUEST = 5;
    private static final int UNIT_ATTENTION = 6;
    private static final int DATA_PROTECT = 7;
    private static final int MISCOMPARE = 0xe;

    private static final int FIXED_BYTES = 18;
    private static final int POINTS_INTO_PARAMETERS = 0x800000;
    private static final int POINTS_INTO_CDB = 0xc00000;

    static final Sense NONE = of(0, 0);
    static final Sense NEEDS_INTERVENTION = of(NOT_READY, 0x0403);
    static final Sense WRITE_ERROR = of(MEDIUM_ERROR, 0x0c00);
    static final Sense READ_ERROR = of(MEDIUM_ERROR, 0x1100);
    static final Sense INTERNAL_FAILURE = of(HARDWARE_ERROR, 0x4400);
    static final Sense PARAMETER_LIST_LENGTH = of(ILLEGAL_REQUEST, 0x1a00);
    static final Sense INVALID_OPCODE = of(ILLEGAL_REQUEST, 0x2000);
    static final Sense OUT_OF_RANGE = of(ILLEGAL_REQUEST, 0x2100);
    static final Sense NO_SUCH_UNIT = of(ILLEGAL_REQUEST, 0x2500);
    static final Sense INVALID_RELEASE = of(ILLEGAL_REQUEST, 0x2604);
    static final Sense SAVING_UNSUPPORTED = of(ILLEGAL_REQUEST, 0x3900);
    static final Sense TOO_MANY_REGISTRATIONS = of(ILLEGAL_REQUEST, 0x5504);
    static final Sense WRITE_PROTECTED = of(DATA_PROTECT, 0x2700);
    static final Sense NO_SPACE = of(DATA_PROTECT, 0x2707);

    static Sense of(int key, int code) {
        return new Sense(key, code, 0, -1);
    }

    static Sense attention(int code) {
        return of(UNIT_ATTENTION, code);
    }

    static Sense invalidField(int cdbByte) {
        return new Sense(ILLEGAL_REQUEST, 0x2400, POINTS_INTO_CDB | cdbByte, -1);
    }

    static Sense invalidParameter(int listByte) {
        return new Sense(ILLEGAL_REQUEST, 0x2600, POINTS_INTO_PARAMETERS | listByte, -1);
    }

    static Sense miscompare(int offsetBytes) {
        return new Sense(MISCOMPARE, 0x1d00, 0, offsetBytes);
    }

    byte[] fixedFormat() {
        return ByteBuffer.allocate(FIXED_BYTES)
                .put(0, (byte) (information < 0 ? 0x70 : 0xf0))
                .put(2, (byte) key)
                .putInt(3, Math.max(information, 0))
                .put(7, (byte) (FIXED_BYTES - 8))
                .putShort(12, (short) code)
                .putInt(14, specific)
                .array();
    }

    /** Only REQUEST SENSE uses this format, and what it reports needs no descriptors. */
    byte[] descriptorFormat() {
        return ByteBuffer.allocate(8)
                .put((byte) 0x72)
                .put((byte) key)
                .putShort((short) code)
                .array();
    }
}
