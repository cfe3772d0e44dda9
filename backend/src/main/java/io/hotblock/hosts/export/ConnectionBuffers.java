package io.hotblock.hosts.export;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The buffer memory that one connection holds, for requests in flight and replies not yet sent. A reserve is its own
 * whatever others do, and costs no atomic operation; the rest is borrowed. While the quotas are plentiful it keeps
 * its loan between requests, since other loops write to them too. Only the connection's loop takes and gives
 * back, and leaves marks for the {@link BufferReclaimer}.
 */
public final class ConnectionBuffers {
    private static final int LIMIT_BYTES = 64 << 20;

    /**
     * What the reclaimer saw at its last look.
     *
     * @param shortOf the quota that has refused it a loan since the look before
     * @param stalledLooks for how many looks in a row it has freed nothing, for want of its host
     */
    record Standing(
            @Nullable BufferQuota shortOf,
            @Nullable Instant waitingSince,
            int stalledLooks,
            @Nullable Instant stalledSince) {}

    private final int reserveBytes;
    private final List<BufferQuota> quotas;

    /** Other threads read it only to show it. */
    private int heldBytes;

    /** At least what it holds beyond its reserve. The reclaimer reads it too, and may be late to see a change. */
    private int loanBytes;

    private boolean keepsLoan;

    private volatile @Nullable BufferQuota shortOf;
    private volatile boolean awaitsHost;
    private volatile boolean hasFreed = true;
    private volatile Standing standing = new Standing(null, null, 0, null);

    /** @param quotas the host's own comes first, and those that hosts share last */
    ConnectionBuffers(int reserveBytes, List<BufferQuota> quotas) {
        this.reserveBytes = reserveBytes;
        this.quotas = quotas;
    }

    public boolean tryTake(int bytes) {
        int afterBytes = heldBytes + bytes;
        int missingBytes = borrowed(afterBytes) - loanBytes;
        if (afterBytes > LIMIT_BYTES || (missingBytes > 0 && !tryBorrow(missingBytes))) {
            return false;
        }
        heldBytes = afterBytes;
        return true;
    }

    public void giveBack(int bytes) {
        heldBytes -= bytes;
        if (!keepsLoan) {
            repaySpare();
        }
        if (bytes > 0 && !hasFreed) {
            hasFreed = true;
        }
    }

    /** Tells whether the host has replies to read, or the rest of a request to send. */
    public void awaitsHost(boolean now) {
        if (awaitsHost != now) {
            awaitsHost = now;
        }
    }

    boolean hasLoan() {
        return loanBytes > 0;
    }

    /** Returns what it has borrowed and does not hold. */
    void repaySpare() {
        int spareBytes = loanBytes - borrowed(heldBytes);
        if (spareBytes > 0) {
            loanBytes -= spareBytes;
            repay(spareBytes, quotas.size());
        }
    }

    int heldBytes() {
        return heldBytes;
    }

    BufferQuota hostQuota() {
        return quotas.get(0);
    }

    boolean owes(BufferQuota quota) {
        return borrowed(heldBytes) > 0 && quotas.contains(quota);
    }

    Standing standing() {
        return standing;
    }

    /** For the reclaimer alone. A mark that is lost to a race is made again, or costs one look. */
    void look(Instant now) {
        Standing before = standing;
        BufferQuota refuser = shortOf;
        boolean stalled = awaitsHost && !hasFreed && heldBytes > 0;
        shortOf = null;
        hasFreed = !awaitsHost;
        standing = new Standing(
                refuser,
                since(refuser != null, before.waitingSince(), now),
                stalled ? before.stalledLooks() + 1 : 0,
                since(stalled, before.stalledSince(), now));
    }

    private static @Nullable Instant since(boolean holds, @Nullable Instant before, Instant now) {
        if (!holds) {
            return null;
        }
        return before == null ? now : before;
    }

    private boolean tryBorrow(int bytes) {
        keepsLoan = true;
        for (int i = 0; i < quotas.size(); i++) {
            if (!quotas.get(i).tryBorrow(bytes, borrowed(heldBytes) == 0)) {
                repay(bytes, i);
                shortOf = quotas.get(i);
                keepsLoan = false;
                repaySpare();
                return false;
            }
            keepsLoan &= quotas.get(i).isPlentiful();
        }
        loanBytes += bytes;
        return true;
    }

    private void repay(int bytes, int quotaCount) {
        for (int i = 0; i < quotaCount; i++) {
            quotas.get(i).repay(bytes);
        }
    }

    private int borrowed(int bytes) {
        return Math.max(0, bytes - reserveBytes);
    }
}
