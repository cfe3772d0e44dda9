package io.hotblock.export.scsi;

import java.nio.ByteBuffer;

/** READ CAPACITY. */
final class Capacity {
    /** In a field of 32 bits, this tells the host to ask for one of 64. */
    static final long TOO_LARGE = 0xffffffffL;

    private static final int LBPME = 0x80;
    private static final int LBPRZ = 0x40;

    private Capacity() {}

    static void read10(ScsiCommand command) {
        command.reply(ByteBuffer.allocate(8)
                .putInt((int) Math.min(command.capacityBlocks() - 1, TOO_LARGE))
                .putInt(Limits.BLOCK_BYTES)
                .array());
    }

    static void read16(ScsiCommand command) {
        command.reply(ByteBuffer.allocate(32)
                .putLong(command.capacityBlocks() - 1)
                .putInt(Limits.BLOCK_BYTES)
                .put(14, (byte) (LBPME | (command.unit().isPooled() ? LBPRZ : 0)))
                .array());
    }
}
