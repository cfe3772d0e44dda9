package io.hotblock.caching.shared;

import io.hotblock.engine.Command;
import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CachePlan;
import java.util.Collections;
import org.springframework.stereotype.Component;

/**
 * Works out a virtual disk's cache at the largest share that it may ever have. Unlike its share of the moment, that
 * depends neither on the other virtual disks nor on the shared cache being open, so it can be recorded and budgeted.
 */
@Component
public class ShareCeilings {
    private static final long LEAST_BYTES_PER_GROUP = 8L << 20;
    private static final long ROOM_FOR_METADATA_BYTES = 64L << 20;

    private final LoopPlacement placement;

    ShareCeilings(LoopPlacement placement) {
        this.placement = placement;
    }

    public CachePlan of(SharedCache shared, CacheSettings settings, long virtualDiskBytes) {
        long sizeBytes =
                Math.max(settings.share().mostOf(shared.capacityBytes()), LEAST_BYTES_PER_GROUP * shared.groups());
        long ssdBytes = 2 * shared.bytesPerSsd() + ROOM_FOR_METADATA_BYTES;
        var command = new Command.PlanCache(
                settings.withShare(null).withSize(sizeBytes),
                Collections.nCopies(shared.disks().size(), ssdBytes),
                virtualDiskBytes,
                null);
        return placement.anyLoop().control(command, CachePlan.class);
    }
}
