package io.hotblock.hosts.scsi;

import io.hotblock.engine.BufferPool;

/** What the Block Limits page promises and the commands enforce. */
final class BlockLimits {
    static final int BLOCK_BYTES = 512;

    /** Only a hint. As a physical block it would tell hosts that a power cut cannot tear 4 KiB, and it can. */
    static final int PREFERRED_BLOCKS = 8;

    static final int TRANSFER_BLOCKS = BufferPool.LARGEST_BYTES / BLOCK_BYTES;

    /** Reads are atomic by the sector only, so a host could see half of a longer one. */
    static final int COMPARE_AND_WRITE_BLOCKS = 1;

    // These keep a queue of commands within a host's timeout, even where a hard disk has to write it all.
    static final int WRITE_SAME_BLOCKS = TRANSFER_BLOCKS;
    static final int UNMAP_BLOCKS = 1 << 20;
    static final int UNMAP_DESCRIPTORS = 256;

    /** The buffer of a command that goes over its range in steps. */
    static final int STEP_BYTES = 1 << 20;

    private BlockLimits() {}
}
