package io.hotblock.engine;

import io.hotblock.platform.problem.CommandFailure;
import io.netty.channel.epoll.Epoll;
import io.netty.util.concurrent.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** The storage engine, running one loop for each core. */
@Component
public final class Engine implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Engine.class);

    private static final int MAX_LOOPS = 8;
    private static final int STOP_SECONDS = 5;

    private final List<EngineLoop> loops;

    Engine() {
        Epoll.ensureAvailability();
        EngineLibrary.load();
        int flags = openFlags(System.getenv().getOrDefault("HOTBLOCK_IO", "").strip());
        int count = Math.min(Runtime.getRuntime().availableProcessors(), MAX_LOOPS);
        loops = IntStream.range(0, count).mapToObj(EngineLoop::new).toList();
        try {
            loops.forEach(loop -> loop.openEngine(flags));
            JsonNode status = loops.get(0).control(Map.of("command", "status"), JsonNode.class);
            log.info(
                    "The engine runs {} loops; I/O path: {}",
                    count,
                    status.path("ioPath").asString());
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public List<EngineLoop> loops() {
        return loops;
    }

    /** Flushes and closes whatever is open, on all loops at once. */
    @Override
    public void close() {
        awaitAll(loops.stream().<Future<?>>map(EngineLoop::closeEngine).toList());
        awaitAll(loops.stream()
                .<Future<?>>map(loop -> loop.shutdownGracefully(0, STOP_SECONDS, TimeUnit.SECONDS))
                .toList());
    }

    private static void awaitAll(List<Future<?>> futures) {
        futures.forEach(Future::syncUninterruptibly);
    }

    private static int openFlags(String ioPath) {
        return switch (ioPath) {
            case "" -> 0;
            case "threads" -> EngineLibrary.OPEN_WITH_THREADS;
            default ->
                throw new CommandFailure("HOTBLOCK_IO is '" + ioPath + "'. Set it to 'threads', or leave it unset.");
        };
    }
}
