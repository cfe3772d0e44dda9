package io.hotblock.storage.snapshot;

import io.hotblock.engine.Reply.SnapshotStatus;
import java.util.Locale;

/** What has taken a snapshot. */
public enum SnapshotKind {
    MANUAL,
    SCHEDULE,
    REPLICATION,
    /** The state that a rollback replaced. */
    ROLLBACK;

    /** As labels and the API have it. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean took(SnapshotStatus snapshot) {
        return word().equals(snapshot.kind());
    }
}
