package io.hotblock.hosts.scsi;

import io.hotblock.engine.Operation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** UNMAP. The whole list is checked before any of it is discarded. */
final class Unmap {
    private static final int HEADER_BYTES = 8;
    private static final int DESCRIPTOR_BYTES = 16;

    private record Range(long offsetBytes, long lengthBytes) {}

    private Unmap() {}

    static void execute(ScsiCommand command) throws ScsiFailure {
        discard(command, ranges(command).iterator());
    }

    private static List<Range> ranges(ScsiCommand command) throws ScsiFailure {
        ByteBuffer list = command.parameters();
        if (list.capacity() == 0) {
            return List.of();
        }
        if (list.capacity() < HEADER_BYTES) {
            throw new ScsiFailure(Sense.PARAMETER_LIST_LENGTH);
        }
        // A last descriptor that is incomplete is ignored (SBC-3, 5.28.2).
        int count = Math.min(Short.toUnsignedInt(list.getShort(2)), list.capacity() - HEADER_BYTES) / DESCRIPTOR_BYTES;
        if (count > BlockLimits.UNMAP_DESCRIPTORS) {
            throw ScsiFailure.invalidParameter(2);
        }
        List<Range> ranges = new ArrayList<>();
        long totalBlocks = 0;
        for (int i = 0; i < count; i++) {
            int at = HEADER_BYTES + i * DESCRIPTOR_BYTES;
            long blocks = Integer.toUnsignedLong(list.getInt(at + 8));
            long offsetBytes = command.requireRange(list.getLong(at), blocks);
            totalBlocks += blocks;
            if (totalBlocks > BlockLimits.UNMAP_BLOCKS) {
                throw ScsiFailure.invalidParameter(at + 8);
            }
            if (blocks > 0) {
                ranges.add(new Range(offsetBytes, blocks * BlockLimits.BLOCK_BYTES));
            }
        }
        return ranges;
    }

    private static void discard(ScsiCommand command, Iterator<Range> left) {
        if (left.hasNext()) {
            Range range = left.next();
            command.submit(Operation.DISCARD, 0, range.offsetBytes(), range.lengthBytes(), done -> discard(done, left));
        } else {
            command.finish();
        }
    }
}
