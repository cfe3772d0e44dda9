package io.hotblock.monitoring.support.collect;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskActivity;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Watches the engine's disks and loops for a moment. */
@Component
class EngineProbes {
    static final long WATCH_MILLIS = 1000;

    private final Engine engine;
    private final LoopPlacement placement;

    record DiskLoad(UUID disk, DiskActivity sinceOpened, Rates now) {}

    record Rates(double iops, double bytesPerSecond, double busyShare, double meanInFlight, double latencyMicros) {}

    record LoopLoad(int loop, boolean answers, @Nullable Double cpuShare) {}

    private record CpuTime(long usedNanos, long atNanos) {}

    EngineProbes(Engine engine, LoopPlacement placement) {
        this.engine = engine;
        this.placement = placement;
    }

    void disks(CollectorOutput output) throws InterruptedException {
        long startNanos = System.nanoTime();
        Map<UUID, DiskActivity> before = placement.state().activity();
        Thread.sleep(WATCH_MILLIS);
        Map<UUID, DiskActivity> after = placement.state().activity();
        double micros = (System.nanoTime() - startNanos) / 1e3;
        output.addAll(after.entrySet().stream()
                .map(disk -> new DiskLoad(
                        disk.getKey(),
                        disk.getValue(),
                        rates(before.getOrDefault(disk.getKey(), disk.getValue()), disk.getValue(), micros)))
                .toList());
    }

    private static Rates rates(DiskActivity first, DiskActivity last, double micros) {
        // A disk that was opened anew meanwhile counts from 0.
        DiskActivity from = first.requests() > last.requests() ? last : first;
        long requests = last.requests() - from.requests();
        double waitedMicros = (double) (last.waitedMicros() - from.waitedMicros());
        return new Rates(
                requests * 1e6 / micros,
                (last.bytes() - from.bytes()) * 1e6 / micros,
                Math.min(1, (last.busyMicros() - from.busyMicros()) / micros),
                waitedMicros / micros,
                waitedMicros / Math.max(1, requests));
    }

    /** Asks each loop by itself, since a snapshot waits for them all. */
    void loops(CollectorOutput output) throws InterruptedException, ExecutionException {
        long deadlineNanos = System.nanoTime() + Evidence.patience().toNanos() / 2;
        List<Future<CpuTime>> before =
                engine.loops().stream().map(EngineProbes::ask).toList();
        Thread.sleep(WATCH_MILLIS);
        List<Future<CpuTime>> after =
                engine.loops().stream().map(EngineProbes::ask).toList();
        for (int loop = 0; loop < after.size(); loop++) {
            try {
                CpuTime last = after.get(loop).get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
                CpuTime first = before.get(loop).get();
                double nanos = Math.max(WATCH_MILLIS * 1e6, (double) (last.atNanos() - first.atNanos()));
                output.add(new LoopLoad(loop, true, (last.usedNanos() - first.usedNanos()) / nanos));
            } catch (TimeoutException e) {
                output.add(new LoopLoad(loop, false, null));
            }
        }
    }

    private static Future<CpuTime> ask(EngineLoop loop) {
        var threads = ManagementFactory.getThreadMXBean();
        return loop.submit(() -> new CpuTime(threads.getCurrentThreadCpuTime(), System.nanoTime()));
    }
}
