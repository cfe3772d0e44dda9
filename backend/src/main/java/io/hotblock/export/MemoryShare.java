package io.hotblock.export;

/**
 * The buffer memory that one connection holds, for requests in flight and replies not yet sent. A reserve is its own
 * whatever others do, and costs no atomic operation; the rest is borrowed. Only the connection's loop uses it.
 */
public final class MemoryShare {
    private static final long RESERVE_BYTES = 1L << 20;
    private static final long LIMIT_BYTES = 64L << 20;

    private final Allowance allowance;
    private long heldBytes;

    MemoryShare(Allowance allowance) {
        this.allowance = allowance;
    }

    public boolean tryTake(int bytes) {
        long afterBytes = heldBytes + bytes;
        long loanBytes = borrowed(afterBytes) - borrowed(heldBytes);
        if (afterBytes > LIMIT_BYTES || (loanBytes > 0 && !allowance.tryBorrow(loanBytes, borrowed(heldBytes) == 0))) {
            return false;
        }
        heldBytes = afterBytes;
        return true;
    }

    public void giveBack(int bytes) {
        long loanBytes = borrowed(heldBytes) - borrowed(heldBytes - bytes);
        heldBytes -= bytes;
        if (loanBytes > 0) {
            allowance.repay(loanBytes);
        }
    }

    Allowance allowance() {
        return allowance;
    }

    private static long borrowed(long heldBytes) {
        return Math.max(0, heldBytes - RESERVE_BYTES);
    }
}
