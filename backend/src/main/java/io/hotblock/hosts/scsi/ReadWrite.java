package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import io.hotblock.hosts.scsi.Opcode.Step;

/** READ, WRITE and SYNCHRONIZE CACHE. DPO is only a hint, and the cache's own policy decides what stays. */
final class ReadWrite {
    private ReadWrite() {}

    static void decodeRead(ScsiCommand command) throws ScsiFailure {
        command.cdb().requireAtMost(BlockLimits.TRANSFER_BLOCKS);
        command.needBuffer(command.cdb().transferBytes());
    }

    static void decodeWrite(ScsiCommand command) throws ScsiFailure {
        command.cdb().requireAtMost(BlockLimits.TRANSFER_BLOCKS);
        command.expectData(command.cdb().transferBytes());
    }

    static void read(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        command.requireRange(cdb.lba(), cdb.blocks());
        if (cdb.blocks() == 0) {
            command.finish();
        } else if (cdb.forcesUnitAccess()) {
            command.flush(ReadWrite::submitRead);
        } else {
            submitRead(command);
        }
    }

    static void write(ScsiCommand command) throws ScsiFailure {
        write(command, command.cdb().forcesUnitAccess() ? Operation.FUA : 0, ScsiCommand::finish);
    }

    static void write(ScsiCommand command, int flags, Step next) throws ScsiFailure {
        long offsetBytes =
                command.requireRange(command.cdb().lba(), command.cdb().blocks());
        if (writtenBytes(command) == 0) {
            command.finish();
        } else {
            command.submit(Operation.WRITE, flags, offsetBytes, writtenBytes(command), next);
        }
    }

    /** The whole blocks that came. The transport reports the rest as a residual. */
    static int writtenBytes(ScsiCommand command) {
        return command.receivedBytes() / BlockLimits.BLOCK_BYTES * BlockLimits.BLOCK_BYTES;
    }

    /** Covers the whole disk whatever the range, and answers only when done whatever IMMED says. */
    static void synchronizeCache(ScsiCommand command) throws ScsiFailure {
        command.requireRange(command.cdb().lba(), command.cdb().blocks());
        command.flush(ScsiCommand::finish);
    }

    private static void submitRead(ScsiCommand command) {
        Cdb cdb = command.cdb();
        command.submit(
                Operation.READ, 0, cdb.lba() * BlockLimits.BLOCK_BYTES, cdb.transferBytes(), ScsiCommand::finishRead);
    }
}
