package io.hotblock.export;

import io.hotblock.settings.MachineMemory;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Buffer memory that connections borrow: one host's on one virtual disk, within that virtual disk's, within the
 * appliance's. Each is a fraction of the next, so a host that reads no replies leaves memory for other hosts, and a
 * stalled disk leaves memory for other disks.
 */
final class Allowance {
    private static final long VIRTUAL_DISK_BYTES = 256L << 20;
    private static final long HOST_BYTES = 128L << 20;

    private final @Nullable Allowance parent;
    private final long limitBytes;
    private final AtomicLong lentBytes = new AtomicLong();

    private Allowance(@Nullable Allowance parent, long limitBytes) {
        this.parent = parent;
        this.limitBytes = limitBytes;
    }

    static Allowance overall(MachineMemory memory) {
        return new Allowance(null, memory.bufferBytes());
    }

    Allowance forVirtualDisk() {
        return new Allowance(this, VIRTUAL_DISK_BYTES);
    }

    Allowance forHost() {
        return new Allowance(this, HOST_BYTES);
    }

    @Nullable
    Allowance parent() {
        return parent;
    }

    /** The last quarter is only for a connection's first loan. Otherwise busy ones would take back all that they free. */
    boolean tryBorrow(long bytes, boolean firstLoan) {
        long ceilingBytes = firstLoan ? limitBytes : limitBytes / 4 * 3;
        if (lentBytes.addAndGet(bytes) <= ceilingBytes && (parent == null || parent.tryBorrow(bytes, firstLoan))) {
            return true;
        }
        lentBytes.addAndGet(-bytes);
        return false;
    }

    long lentBytes() {
        return lentBytes.get();
    }

    void repay(long bytes) {
        lentBytes.addAndGet(-bytes);
        if (parent != null) {
            parent.repay(bytes);
        }
    }
}
