package io.hotblock.export.scsi;

import io.hotblock.engine.Operation;
import java.nio.ByteBuffer;

/** WRITE SAME. The range always reads as the block that was sent, so UNMAP frees space only if that is zeros. */
final class WriteSame {
    /** No data is sent, and the block is zeros. */
    private static final int NDOB = 0x01;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(Limits.BLOCK_BYTES);

    private WriteSame() {}

    static void decode(ScsiCommand command) throws Failure {
        Cdb cdb = command.cdb();
        cdb.requireAtMost(Limits.WRITE_SAME_BLOCKS);
        // It would mean "to the end of the disk", which the Block Limits page rules out with WSNZ.
        if (cdb.blocks() == 0) {
            throw Failure.invalidField(cdb.blocksAt());
        }
        if (!cdb.has(1, NDOB)) {
            command.expectData(Limits.BLOCK_BYTES);
            command.needBuffer(Math.min(cdb.transferBytes(), Limits.STEP_BYTES));
        }
    }

    static void execute(ScsiCommand command) throws Failure {
        Cdb cdb = command.cdb();
        long offsetBytes = command.requireRange(cdb.lba(), cdb.blocks());
        command.requireExactData(cdb.blocksAt());
        if (cdb.has(1, NDOB) || command.data().slice(0, Limits.BLOCK_BYTES).equals(ZEROS)) {
            command.submit(Operation.WRITE_ZEROES, 0, offsetBytes, cdb.transferBytes(), ScsiCommand::finish);
            return;
        }
        ByteBuffer data = command.data();
        for (int at = Limits.BLOCK_BYTES; at < command.bufferBytes(); at += Limits.BLOCK_BYTES) {
            data.put(at, data, 0, Limits.BLOCK_BYTES);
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
