package io.hotblock.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import tools.jackson.databind.JsonNode;

/** The engine for a command-line tool: one command, on the caller's thread, with no service around it. */
public final class OfflineEngine {
    private static final long PAUSE_NANOS = 100_000;

    private OfflineEngine() {}

    /** Throws an {@link EngineException} if the command fails. */
    public static JsonNode run(Command command) {
        EngineLibrary.load();
        var queue = new EngineQueue(EngineLibrary.OPEN_WITH_THREADS);
        try {
            var reply = new CompletableFuture<byte[]>();
            queue.startCommand(ControlJson.MAPPER.writeValueAsBytes(command), reply);
            while (!reply.isDone()) {
                queue.turn();
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            return ControlJson.unwrap(reply.join());
        } finally {
            queue.close();
        }
    }

    public static Reply.Inspection inspection(JsonNode reply) {
        return ControlJson.MAPPER.treeToValue(reply, Reply.Inspection.class);
    }

    public static Reply.MapReport mapReport(JsonNode reply) {
        return ControlJson.MAPPER.treeToValue(reply, Reply.MapReport.class);
    }
}
