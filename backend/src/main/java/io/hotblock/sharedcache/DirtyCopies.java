package io.hotblock.sharedcache;

import java.util.UUID;

/** What virtual disks, which this package does not know, may have left on an SSD. */
public interface DirtyCopies {
    /** Whether a write-back cache counts on the SSD. It does until it has moved off it, even while it is offline. */
    boolean mayLieOn(UUID ssd);
}
