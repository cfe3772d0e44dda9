package io.hotblock.hosts.export;

import io.hotblock.engine.LoopBinding;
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

    /** The way to the loop that has the virtual disk. */
    public LoopBinding binding() {
        return attachment.binding();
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
