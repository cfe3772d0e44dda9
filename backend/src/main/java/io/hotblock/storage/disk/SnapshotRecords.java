package io.hotblock.storage.disk;

import io.hotblock.engine.Format.SnapshotRecord;
import io.hotblock.engine.Format.SnapshotState;
import io.hotblock.engine.Format.VirtualDiskRecord;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** What follows from the snapshots that a label lists for a virtual disk. */
public final class SnapshotRecords {
    private SnapshotRecords() {}

    /** Those that users see, from the oldest. */
    public static List<SnapshotRecord> of(VirtualDiskRecord disk) {
        return Stream.ofNullable(disk.history())
                .flatMap(history -> history.snapshots().stream())
                .filter(snapshot -> snapshot.state() == SnapshotState.READY)
                .toList();
    }

    /** The end of the latest lock. It may have passed. */
    public static Optional<Instant> lockedUntil(VirtualDiskRecord disk) {
        return of(disk).stream()
                .map(SnapshotRecord::lockedUntil)
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .map(Instant::ofEpochMilli);
    }
}
