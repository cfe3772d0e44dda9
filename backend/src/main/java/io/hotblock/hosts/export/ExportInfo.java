package io.hotblock.hosts.export;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.engine.VirtualDiskHandle;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a host gets if it attaches now.
 *
 * @param attachment the virtual disk's own, also where the host gets a snapshot
 */
public record ExportInfo(
        UUID virtualDiskId,
        String name,
        VirtualDiskHandle attachment,
        boolean readOnly,
        @Nullable SnapshotStatus snapshot) {

    /** The one that owns the virtual disk. */
    public EngineLoop loop() {
        return attachment.loop();
    }

    public long sizeBytes() {
        return snapshot == null ? attachment.sizeBytes() : snapshot.sizeBytes();
    }

    @Nullable
    String snapshotName() {
        return snapshot == null ? null : snapshot.name();
    }

    ExportInfo at(SnapshotStatus chosen) {
        return new ExportInfo(virtualDiskId, name, attachment, true, chosen);
    }
}
