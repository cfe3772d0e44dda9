package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * VERIFY and WRITE AND VERIFY: reads a range in steps, and compares it with the host's data if BYTCHK is set.
 *
 * <p>The engine reads into the start of the buffer, where that data is. So its head is set aside, and each later step
 * reads into the part that has been compared already.
 */
final class Verify {
    private static final int BYTCHK = 0x02;
    private static final int HEAD_BYTES = 32 << 10;

    private final long offsetBytes;
    private final int totalBytes;

    /** Null if nothing is compared. */
    private final @Nullable ByteBuffer head;

    private int doneBytes;

    private Verify(ScsiCommand command, int totalBytes) {
        this.offsetBytes = command.cdb().lba() * BlockLimits.BLOCK_BYTES;
        this.totalBytes = totalBytes;
        head = command.cdb().has(1, BYTCHK) ? command.copyOfData(Math.min(totalBytes, HEAD_BYTES)) : null;
    }

    static void decode(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        cdb.requireAtMost(BlockLimits.TRANSFER_BLOCKS);
        if (cdb.has(1, BYTCHK)) {
            command.expectData(cdb.transferBytes());
        } else {
            command.needBuffer(Math.min(cdb.transferBytes(), BlockLimits.STEP_BYTES));
        }
    }

    static void execute(ScsiCommand command) throws ScsiFailure {
        Cdb cdb = command.cdb();
        command.requireRange(cdb.lba(), cdb.blocks());
        if (command.receivedBytes() < command.dataOutBytes()) {
            throw ScsiFailure.invalidField(cdb.blocksAt());
        }
        if (cdb.blocks() == 0) {
            command.finish();
        } else {
            // It is the medium that is verified, so what is only in a volatile cache goes there first.
            command.flush(new Verify(command, cdb.transferBytes())::readNext);
        }
    }

    static void writeFirst(ScsiCommand command) throws ScsiFailure {
        ReadWrite.write(
                command,
                Operation.FUA,
                written -> new Verify(written, ReadWrite.writtenBytes(written)).readNext(written));
    }

    private void readNext(ScsiCommand command) {
        if (doneBytes == totalBytes) {
            command.finish();
            return;
        }
        int roomBytes = head == null ? BlockLimits.STEP_BYTES : Math.max(doneBytes, HEAD_BYTES);
        int stepBytes = Math.min(totalBytes - doneBytes, roomBytes);
        command.submit(Operation.READ, 0, offsetBytes + doneBytes, stepBytes, read -> compare(read, stepBytes));
    }

    private void compare(ScsiCommand command, int stepBytes) throws ScsiFailure {
        if (head != null) {
            ByteBuffer expected = doneBytes == 0 ? head : command.data().slice(doneBytes, stepBytes);
            int at = command.data().slice(0, stepBytes).mismatch(expected);
            if (at >= 0) {
                throw new ScsiFailure(Sense.miscompare(doneBytes + at));
            }
        }
        doneBytes += stepBytes;
        readNext(command);
    }
}
