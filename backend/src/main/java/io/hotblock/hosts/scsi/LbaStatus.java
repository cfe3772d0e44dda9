package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** GET LBA STATUS. A reply may stop short of the end, and the host then asks again from there. */
final class LbaStatus {
    private static final int HEADER_BYTES = 8;
    private static final int DESCRIPTOR_BYTES = 16;
    private static final int MAX_DESCRIPTORS = 64;

    /** Whole chunks, and few enough for a descriptor to count. */
    private static final long MAX_RUN_BLOCKS = 1L << 31;

    private static final byte MAPPED = 0;
    private static final byte DEALLOCATED = 1;

    private final ByteBuffer reply;
    private long lba;

    private LbaStatus(ScsiCommand command) {
        long wanted = (allocationBytes(command) - HEADER_BYTES) / DESCRIPTOR_BYTES;
        int descriptors = (int) Math.max(1, Math.min(wanted, MAX_DESCRIPTORS));
        reply = ByteBuffer.allocate(HEADER_BYTES + descriptors * DESCRIPTOR_BYTES)
                .position(HEADER_BYTES);
        lba = command.cdb().lba();
    }

    static void decode(ScsiCommand command) {
        command.needBuffer(HEADER_BYTES + MAX_DESCRIPTORS * DESCRIPTOR_BYTES);
    }

    static void execute(ScsiCommand command) throws ScsiFailure {
        command.requireRange(command.cdb().lba(), 1);
        new LbaStatus(command).askNext(command);
    }

    private void askNext(ScsiCommand command) throws ScsiFailure {
        long blocks = Math.min(command.capacityBlocks() - lba, MAX_RUN_BLOCKS);
        if (blocks > 0 && reply.hasRemaining()) {
            command.submit(
                    Operation.MAP, 0, lba * BlockLimits.BLOCK_BYTES, blocks * BlockLimits.BLOCK_BYTES, this::describe);
        } else {
            reply.putInt(0, reply.position() - Integer.BYTES);
            command.reply(Arrays.copyOf(reply.array(), reply.position()), allocationBytes(command));
        }
    }

    private void describe(ScsiCommand command) throws ScsiFailure {
        ByteBuffer run = command.copyOfData(2 * Long.BYTES).order(ByteOrder.nativeOrder());
        long blocks = run.getLong() / BlockLimits.BLOCK_BYTES;
        boolean hole = run.getLong() != 0;
        reply.putLong(lba).putInt((int) blocks).put(hole ? DEALLOCATED : MAPPED).put(new byte[3]);
        lba += blocks;
        askNext(command);
    }

    private static long allocationBytes(ScsiCommand command) {
        return command.cdb().u32(10);
    }
}
