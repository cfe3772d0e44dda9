package io.hotblock.engine;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/**
 * Page-aligned memory that goes back to the system when it is freed. Left to itself, the C library keeps a freed page
 * for as long as a neighbour is in use, and spends a further page on aligning each allocation. So small ones are cut
 * from slabs, of which only the addresses are kept.
 */
final class Pages {
    static final int PAGE_BYTES = 4096;

    private static final int SLAB_BYTES = 1 << 20;
    private static final int MADV_DONTNEED = 4;
    private static final Map<Integer, ArrayDeque<Long>> vacantBySize = new HashMap<>();

    static {
        Native.register(Pages.class, Platform.C_LIBRARY_NAME);
    }

    private Pages() {}

    /** @param sizeBytes whole pages */
    static long allocate(int sizeBytes) {
        return sizeBytes < SLAB_BYTES ? cut(sizeBytes) : allocateWhole(sizeBytes);
    }

    static void release(long address, int sizeBytes) {
        // The kernel drops whole pages of its own, which may be larger than these and hold a neighbour.
        if ((address | sizeBytes) % getpagesize() == 0) {
            madvise(address, sizeBytes, MADV_DONTNEED);
        }
        if (sizeBytes < SLAB_BYTES) {
            vacate(address, sizeBytes);
        } else {
            free(address);
        }
    }

    private static synchronized long cut(int sizeBytes) {
        ArrayDeque<Long> vacant = vacantBySize.computeIfAbsent(sizeBytes, size -> new ArrayDeque<>());
        if (vacant.isEmpty()) {
            long slab = allocateWhole(SLAB_BYTES);
            for (int at = 0; at + sizeBytes <= SLAB_BYTES; at += sizeBytes) {
                vacant.addFirst(slab + at);
            }
        }
        return vacant.removeLast();
    }

    private static synchronized void vacate(long address, int sizeBytes) {
        vacantBySize.get(sizeBytes).addLast(address);
    }

    private static long allocateWhole(int sizeBytes) {
        long address = aligned_alloc(PAGE_BYTES, sizeBytes);
        if (address == 0) {
            throw new IllegalStateException("No memory is left for " + sizeBytes + " bytes of I/O");
        }
        return address;
    }

    private static native long aligned_alloc(long alignmentBytes, long sizeBytes);

    private static native int getpagesize();

    private static native void madvise(long address, long lengthBytes, int advice);

    private static native void free(long address);
}
