package io.hotblock.export;

import io.hotblock.engine.Attachment;
import io.hotblock.engine.EngineLoop;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a host gets if it attaches now.
 *
 * @param loop the one that owns the virtual disk, or will once it is open
 * @param attachment null while the virtual disk is being opened, when only iSCSI gets an offer
 */
public record Offer(
        UUID virtualDiskId,
        String name,
        EngineLoop loop,
        @Nullable Attachment attachment,
        boolean readOnly) {}
