package io.hotblock.engine;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * One loop's spare buffers, in powers of two. Only that loop's thread uses it. It bounds what lies
 * idle; callers bound what they hold.
 */
public final class BufferPool {
    /** The largest read or write that the engine takes. */
    public static final int LARGEST_BYTES = 32 << 20;

    private static final long MAX_IDLE_BYTES = 2L * LARGEST_BYTES;

    /** A buffer that lies unused through so many trims is freed. */
    static final int IDLE_TRIMS = 5;

    /** Hosts wait while the loop frees. */
    private static final int FREES_PER_TRIM = 1024;

    // Stacks, since the buffer that was used last is the likeliest to be in the processor's cache.
    private final List<ArrayDeque<IoBuffer>> idleBySize = Stream.generate(ArrayDeque<IoBuffer>::new)
            .limit(sizeClass(LARGEST_BYTES) + 1L)
            .toList();
    private long idleBytes;
    private int trims;

    /** It has one writer, so it needs no atomic addition. */
    private final AtomicLong lentCount = new AtomicLong();

    BufferPool() {}

    /** The memory that a buffer for {@code lengthBytes} really takes. */
    public static int capacityFor(int lengthBytes) {
        return IoBuffer.ALIGNMENT_BYTES << sizeClass(lengthBytes);
    }

    /** From any thread. A buffer may go back to another pool, so only the sum over all pools means anything. */
    public long lentCount() {
        return lentCount.getOpaque();
    }

    public IoBuffer take(int lengthBytes) {
        lentCount.setOpaque(lentCount.getPlain() + 1);
        IoBuffer buffer = idleBySize.get(sizeClass(lengthBytes)).pollLast();
        if (buffer == null) {
            return new IoBuffer(capacityFor(lengthBytes));
        }
        idleBytes -= buffer.capacityBytes();
        return buffer;
    }

    public void giveBack(IoBuffer buffer) {
        lentCount.setOpaque(lentCount.getPlain() - 1);
        ArrayDeque<IoBuffer> sameSize = idleBySize.get(sizeClass(buffer.capacityBytes()));
        long roomBytes = MAX_IDLE_BYTES - buffer.capacityBytes();
        if (idleBytes > roomBytes) {
            // Other sizes go first, so that the pool follows a workload whose request size changes.
            for (ArrayDeque<IoBuffer> idle : idleBySize) {
                if (idle != sameSize) {
                    shrink(idle, roomBytes);
                }
            }
            shrink(sameSize, roomBytes);
        }
        buffer.idleSince = trims;
        sameSize.addLast(buffer);
        idleBytes += buffer.capacityBytes();
    }

    /** Frees what a past burst has left. Call it at a steady pace. */
    public void trim() {
        trims++;
        int frees = 0;
        for (ArrayDeque<IoBuffer> idle : idleBySize) {
            while (!idle.isEmpty() && trims - idle.getFirst().idleSince >= IDLE_TRIMS && frees++ < FREES_PER_TRIM) {
                freeOldest(idle);
            }
        }
    }

    void freeIdle() {
        idleBySize.forEach(idle -> shrink(idle, 0));
    }

    private void shrink(ArrayDeque<IoBuffer> idle, long targetBytes) {
        while (idleBytes > targetBytes && !idle.isEmpty()) {
            freeOldest(idle);
        }
    }

    private void freeOldest(ArrayDeque<IoBuffer> idle) {
        IoBuffer buffer = idle.removeFirst();
        idleBytes -= buffer.capacityBytes();
        buffer.free();
    }

    private static int sizeClass(int lengthBytes) {
        int pagesAfterFirst = Math.max(lengthBytes - 1, 0) / IoBuffer.ALIGNMENT_BYTES;
        return Integer.SIZE - Integer.numberOfLeadingZeros(pagesAfterFirst);
    }
}
