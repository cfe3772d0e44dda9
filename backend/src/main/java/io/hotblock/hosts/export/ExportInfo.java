package io.hotblock.hosts.export;

import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.VirtualDiskHandle;
import java.util.UUID;

/** What a host gets if it attaches now. */
public record ExportInfo(UUID virtualDiskId, String name, VirtualDiskHandle attachment, boolean readOnly) {
    /** The one that owns the virtual disk. */
    public EngineLoop loop() {
        return attachment.loop();
    }
}
