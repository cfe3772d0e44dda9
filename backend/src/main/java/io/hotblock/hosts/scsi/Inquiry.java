package io.hotblock.hosts.scsi;

import java.nio.ByteBuffer;

/** INQUIRY, REPORT LUNS and READ CAPACITY: how a host finds the disk, and its size. */
final class Inquiry {
    static final String VENDOR = "HOTBLOCK";

    private static final String PRODUCT = "Virtual disk";

    /** Not the product's version, so that an upgrade changes nothing that a host has noted. */
    private static final String REVISION = "1";

    /** SAM-5, iSCSI, SPC-4 and SBC-3. */
    private static final short[] STANDARDS = {0x00a0, 0x0960, 0x0460, 0x04c0};

    private static final int STANDARD_BYTES = 96;
    private static final int EVPD = 0x01;
    private static final byte DISK = 0x00;
    private static final byte NO_UNIT = 0x7f;
    private static final byte SPC_4 = 0x06;
    private static final byte HISUP_AND_FORMAT_2 = 0x12;
    private static final byte MULTIP = 0x10;
    private static final byte CMDQUE = 0x02;

    private static final int WELL_KNOWN_UNITS_ONLY = 1;
    private static final int ALL_UNITS = 2;

    /** In a field of 32 bits, this tells the host to ask for one of 64. */
    static final long TOO_LARGE = 0xffffffffL;

    private static final int LBPME = 0x80;
    private static final int LBPRZ = 0x40;

    private Inquiry() {}

    static void execute(ScsiCommand command) throws ScsiFailure {
        int page = command.cdb().u8(2);
        if (command.cdb().has(1, EVPD)) {
            command.requireUnit();
            command.reply(VitalProductData.page(page, command.nexus()));
        } else if (page == 0) {
            command.reply(standardData(command.unitExists()));
        } else {
            throw ScsiFailure.invalidField(2);
        }
    }

    static void reportLuns(ScsiCommand command) throws ScsiFailure {
        int selection = command.cdb().u8(2);
        if (selection > ALL_UNITS) {
            throw ScsiFailure.invalidField(2);
        }
        // LUN 0 is eight zeros.
        int listBytes = selection == WELL_KNOWN_UNITS_ONLY ? 0 : Long.BYTES;
        command.reply(ByteBuffer.allocate(8 + listBytes).putInt(listBytes).array());
    }

    static void readCapacity10(ScsiCommand command) {
        command.reply(ByteBuffer.allocate(8)
                .putInt((int) Math.min(command.capacityBlocks() - 1, TOO_LARGE))
                .putInt(BlockLimits.BLOCK_BYTES)
                .array());
    }

    static void readCapacity16(ScsiCommand command) {
        command.reply(ByteBuffer.allocate(32)
                .putLong(command.capacityBlocks() - 1)
                .putInt(BlockLimits.BLOCK_BYTES)
                .put(14, (byte) (LBPME | (command.unit().isPooled() ? LBPRZ : 0)))
                .array());
    }

    private static byte[] standardData(boolean unitExists) {
        ByteBuffer data = ByteBuffer.allocate(STANDARD_BYTES)
                .put(0, unitExists ? DISK : NO_UNIT)
                .put(2, SPC_4)
                .put(3, HISUP_AND_FORMAT_2)
                .put(4, (byte) (STANDARD_BYTES - 5))
                .put(6, MULTIP)
                .put(7, CMDQUE)
                .put(8, FieldText.spacePadded(VENDOR, 8))
                .put(16, FieldText.spacePadded(PRODUCT, 16))
                .put(32, FieldText.spacePadded(REVISION, 4));
        data.position(58).asShortBuffer().put(STANDARDS);
        return data.array();
    }
}
