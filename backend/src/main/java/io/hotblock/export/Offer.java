package io.hotblock.export;

import io.hotblock.engine.Attachment;
import java.util.UUID;

/** What a host gets if it attaches now. */
public record Offer(UUID virtualDiskId, String name, Attachment attachment, boolean readOnly) {}
