package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import java.nio.ByteBuffer;

/** COMPARE AND WRITE, which VMware locks with. The engine makes it atomic against every other change. */
final class CompareAndWrite {
    private static final int BLOCKS_AT = 13;

    private CompareAndWrite() {}

    static void decode(ScsiCommand command) throws ScsiFailure {
        int blocks = command.cdb().u8(BLOCKS_AT);
        if (blocks > BlockLimits.COMPARE_AND_WRITE_BLOCKS) {
            throw ScsiFailure.invalidField(BLOCKS_AT);
        }
        command.expectData(2 * blocks * BlockLimits.BLOCK_BYTES);
    }

    static void execute(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        command.requireExactData(BLOCKS_AT);
        long offsetBytes = command.requireRange(cdb.lba(), cdb.u8(BLOCKS_AT));
        int lengthBytes = command.dataOutBytes() / 2;
        if (lengthBytes == 0) {
            command.finish();
        } else {
            int flags = cdb.forcesUnitAccess() ? Operation.FUA : 0;
            command.submit(Operation.COMPARE_AND_WRITE, flags, offsetBytes, lengthBytes, ScsiCommand::finish);
        }
    }

    /** The engine has left what the disk holds in the second half of the buffer. */
    static Sense miscompare(ScsiCommand command) {
        int lengthBytes = command.dataOutBytes() / 2;
        ByteBuffer data = command.data();
        return Sense.miscompare(data.slice(0, lengthBytes).mismatch(data.slice(lengthBytes, lengthBytes)));
    }
}
