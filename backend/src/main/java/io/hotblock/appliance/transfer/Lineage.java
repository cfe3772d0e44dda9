package io.hotblock.appliance.transfer;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.storage.snapshot.SnapshotKind;
import java.util.UUID;

/**
 * The id of a snapshot that replication takes begins as the id of the virtual disk that it was taken of. So every copy
 * says which side took it, whatever becomes of the stores, and that tells the way back from an old primary's run.
 */
public final class Lineage {
    private Lineage() {}

    public static UUID newSnapshotOf(UUID virtualDisk) {
        return new UUID(virtualDisk.getMostSignificantBits(), UUID.randomUUID().getLeastSignificantBits());
    }

    /** Only these travel. One that has lost data is no longer what the other side has under its id. */
    public static boolean canBeBase(SnapshotStatus snapshot) {
        return SnapshotKind.REPLICATION.took(snapshot) && !snapshot.hasLoss();
    }

    public static boolean wasTakenOf(UUID snapshot, UUID virtualDisk) {
        return snapshot.getMostSignificantBits() == virtualDisk.getMostSignificantBits();
    }
}
