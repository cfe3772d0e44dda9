package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import io.hotblock.hosts.scsi.Opcode.Step;
import java.nio.ByteBuffer;

/** WRITE SAME. The range always reads as the block that was sent, so UNMAP frees space only if that is zeros. */
final class WriteSame {
    /** No data is sent, and the block is zeros. */
    private static final int NDOB = 0x01;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(BlockLimits.BLOCK_BYTES);

    private WriteSame() {}

    static void decode(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        cdb.requireAtMost(BlockLimits.WRITE_SAME_BLOCKS);
        // It would mean "to the end of the disk", which the Block Limits page rules out with WSNZ.
        if (cdb.blocks() == 0) {
            throw ScsiFailure.invalidField(cdb.blocksAt());
        }
        if (!cdb.has(1, NDOB)) {
            command.expectData(BlockLimits.BLOCK_BYTES);
            command.needBuffer(Math.min(cdb.transferBytes(), BlockLimits.STEP_BYTES));
        }
    }

    static void execute(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        long offsetBytes = command.requireRange(cdb.lba(), cdb.blocks());
        command.requireExactData(cdb.blocksAt());
        if (cdb.has(1, NDOB) || command.data().slice(0, BlockLimits.BLOCK_BYTES).equals(ZEROS)) {
            command.submit(Operation.WRITE_ZEROES, 0, offsetBytes, cdb.transferBytes(), ScsiCommand::finish);
            return;
        }
        ByteBuffer data = command.data();
        for (int at = BlockLimits.BLOCK_BYTES; at < command.bufferBytes(); at += BlockLimits.BLOCK_BYTES) {
            data.put(at, data, 0, BlockLimits.BLOCK_BYTES);
        }
        write(command, offsetBytes, cdb.transferBytes());
    }

    private static void write(ScsiCommand command, long offsetBytes, int leftBytes) {
        if (leftBytes == 0) {
            command.finish();
            return;
        }
        int stepBytes = Math.min(leftBytes, command.bufferBytes());
        Step rest = written -> write(written, offsetBytes + stepBytes, leftBytes - stepBytes);
        command.submit(Operation.WRITE, 0, offsetBytes, stepBytes, rest);
    }
}
