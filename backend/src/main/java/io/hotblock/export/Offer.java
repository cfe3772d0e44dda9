package io.hotblock.export;

import io.hotblock.engine.Attachment;
import io.hotblock.engine.EngineLoop;
import java.util.UUID;

/** What a host gets if it attaches now. */
public record Offer(UUID virtualDiskId, String name, Attachment attachment, boolean readOnly) {
    /** The one that owns the virtual disk. */
    public EngineLoop loop() {
        return attachment.loop();
    }
}
