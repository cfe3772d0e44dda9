package io.hotblock.hosts.export;

import java.util.concurrent.atomic.AtomicLong;

/** A limit on the buffer memory that some connections borrow together, from any loop. */
final class BufferQuota {
    private final long limitBytes;
    private final boolean shared;
    private final AtomicLong lentBytes = new AtomicLong();

    private volatile boolean suspended;

    /** How many use it. {@link BufferQuotas} counts them, under its lock. */
    int connections;

    private BufferQuota(long limitBytes, boolean shared) {
        this.limitBytes = limitBytes;
        this.shared = shared;
    }

    static BufferQuota ofOneHost(long limitBytes) {
        return new BufferQuota(limitBytes, false);
    }

    static BufferQuota ofAllHosts(long limitBytes) {
        return new BufferQuota(limitBytes, true);
    }

    boolean isShared() {
        return shared;
    }

    /** The last quarter is only for a connection's first loan. Otherwise busy ones would take back all that they free. */
    boolean tryBorrow(long bytes, boolean firstLoan) {
        long ceilingBytes = firstLoan ? limitBytes : limitBytes / 4 * 3;
        if (lentBytes.addAndGet(bytes) <= ceilingBytes && !suspended) {
            return true;
        }
        repay(bytes);
        return false;
    }

    /** Whether nobody is near to being refused. */
    boolean isPlentiful() {
        return lentBytes.get() <= limitBytes / 4;
    }

    void repay(long bytes) {
        lentBytes.addAndGet(-bytes);
    }

    long lentBytes() {
        return lentBytes.get();
    }

    /** While it is suspended it lends nothing. */
    void suspend(boolean wanted) {
        suspended = wanted;
    }
}
