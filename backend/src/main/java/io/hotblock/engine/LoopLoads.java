package io.hotblock.engine;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.springframework.stereotype.Component;

/** How busy each loop has been lately. It reads their counters, and wakes none. */
@Component
public class LoopLoads {
    /** The share of its time from which on a loop keeps hosts waiting. */
    public static final double SATURATED = 0.7;

    /** A little less than the supervisor takes between its rounds. */
    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    private final List<EngineLoop> loops;
    private List<Long> busyNanos;
    private long readAtNanos = System.nanoTime();
    private List<Double> shares;

    LoopLoads(Engine engine) {
        loops = engine.loops();
        busyNanos = read();
        shares = loops.stream().map(loop -> 0.0).toList();
    }

    /** By each loop's index, the share of about the last second for which it had work. Polling is none. */
    public synchronized List<Double> busyShares() {
        long windowNanos = System.nanoTime() - readAtNanos;
        if (windowNanos >= WINDOW_NANOS) {
            List<Long> before = busyNanos;
            List<Long> now = read();
            shares = IntStream.range(0, loops.size())
                    .mapToObj(loop -> Math.min(1, (double) (now.get(loop) - before.get(loop)) / windowNanos))
                    .toList();
            busyNanos = now;
            readAtNanos += windowNanos;
        }
        return shares;
    }

    private List<Long> read() {
        return loops.stream().map(EngineLoop::busyNanos).toList();
    }
}
