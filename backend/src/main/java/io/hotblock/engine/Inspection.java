package io.hotblock.engine;

import java.util.List;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** The reply to {@link Command.InspectDisk}; {@code protocol/reply.rs} explains the fields. */
public record Inspection(
        long sizeBytes,
        boolean busy,
        int formatVersion,
        Label label,
        List<Label.Ssd> tenants,
        List<DirtyRange> dirtyRanges,
        Journal journal,
        String journalError) {

    public record DirtyRange(UUID virtualDisk, long offsetBytes, long lengthBytes) {}

    public record Journal(long logBytes, long ringBytes, long cachedBytes, long dirtyBytes, long markedBytes) {}

    public static Inspection of(JsonNode reply) {
        return ControlJson.MAPPER.treeToValue(reply, Inspection.class);
    }
}
