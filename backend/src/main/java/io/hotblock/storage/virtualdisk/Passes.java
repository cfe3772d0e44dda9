package io.hotblock.storage.virtualdisk;

import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Tells a watcher when to go over all virtual disks, so that an idle appliance costs the same however many it has. A
 * pass is due after a change, and also now and then: at each round with few virtual disks, and seldom with many.
 */
public final class Passes {
    private static final long REST_NANOS_A_DISK = TimeUnit.MILLISECONDS.toNanos(50);

    private final VirtualDisks virtualDisks;
    private List<Object> seen = List.of();
    private long passedAtNanos;

    Passes(VirtualDisks virtualDisks) {
        this.virtualDisks = virtualDisks;
    }

    /**
     * If so, the caller makes the pass.
     *
     * @param inputs what its outcome depends on, beside the virtual disks' records and whether they are open
     */
    public synchronized boolean isDue(Object... inputs) {
        List<Object> now = List.of(virtualDisks.revision(), List.of(inputs));
        if (now.equals(seen) && System.nanoTime() - passedAtNanos < REST_NANOS_A_DISK * virtualDisks.count()) {
            return false;
        }
        seen = now;
        passedAtNanos = System.nanoTime();
        return true;
    }

    /** For a pass that has left work, or whose outcome depends on the time: the next round has one too. */
    public synchronized void again() {
        seen = List.of();
    }
}
