package io.hotblock.hosts.scsi;

/** A command descriptor block. Its fields are named by the byte numbers of the standards' tables. */
final class Cdb {
    private static final int FUA = 0x08;

    private long high;
    private long low;

    void set(long newHigh, long newLow) {
        high = newHigh;
        low = newLow;
    }

    /** The opcode's group gives the length. */
    static int lengthBytes(int opcode) {
        return switch (opcode >> 5) {
            case 0 -> 6;
            case 4 -> 16;
            case 5 -> 12;
            default -> 10;
        };
    }

    int lengthBytes() {
        return lengthBytes(u8(0));
    }

    int u8(int at) {
        return (int) ((at < Long.BYTES ? high : low) >>> (56 - 8 * (at % Long.BYTES))) & 0xff;
    }

    int u16(int at) {
        return u8(at) << 8 | u8(at + 1);
    }

    long u32(int at) {
        return (long) u16(at) << 16 | u16(at + 2);
    }

    boolean has(int at, int bits) {
        return (u8(at) & bits) != 0;
    }

    int serviceAction() {
        return u8(1) & 0x1f;
    }

    boolean forcesUnitAccess() {
        return lengthBytes() > 6 && has(1, FUA);
    }

    /** Negative if its highest bit is set. */
    long lba() {
        return switch (lengthBytes()) {
            case 6 -> (high >>> 32) & 0x1fffff;
            case 16 -> high << 16 | low >>> 48;
            default -> u32(2);
        };
    }

    /** The transfer length, where READ has it. */
    long blocks() {
        return switch (lengthBytes()) {
            case 6 -> u8(4) == 0 ? 256 : u8(4);
            case 10 -> u16(7);
            default -> u32(blocksAt());
        };
    }

    int blocksAt() {
        return switch (lengthBytes()) {
            case 6 -> 4;
            case 10 -> 7;
            case 12 -> 6;
            default -> 10;
        };
    }

    /** The transfer length in bytes, once it is known to be within a limit. */
    int transferBytes() {
        return (int) blocks() * BlockLimits.BLOCK_BYTES;
    }

    void requireAtMost(int limitBlocks) throws ScsiFailure {
        if (blocks() > limitBlocks) {
            throw ScsiFailure.invalidField(blocksAt());
        }
    }
}
