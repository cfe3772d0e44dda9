package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.LoopLoads;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.springframework.stereotype.Component;

/** Shows the engine's loops, in the API and as {@code hotblock_loop_*} meters. */
@Component
public class LoopViews {
    private final List<EngineLoop> all;
    private final LoopLoads loads;
    private final VirtualDiskLoops loops;

    /**
     * One engine loop.
     *
     * @param busyShare of about the last second, from 0 to 1
     * @param requests hosts' requests that it has taken since the start
     */
    @Schema(name = "EngineLoop")
    public record LoopView(int index, double busyShare, long requests, long virtualDisks) {}

    LoopViews(Engine engine, LoopLoads loads, VirtualDiskLoops loops, MeterRegistry registry) {
        all = engine.loops();
        this.loads = loads;
        this.loops = loops;
        for (EngineLoop loop : all) {
            Tags tags = Tags.of("loop", String.valueOf(loop.index()));
            FunctionCounter.builder("hotblock.loop.busy.seconds", loop, each -> each.busyNanos() / 1e9)
                    .tags(tags)
                    .register(registry);
            FunctionCounter.builder("hotblock.loop.requests", loop, EngineLoop::requests)
                    .tags(tags)
                    .register(registry);
            Gauge.builder("hotblock.loop.virtual.disks", loop, this::virtualDisksOn)
                    .tags(tags)
                    .register(registry);
        }
    }

    public List<LoopView> all() {
        List<Double> shares = loads.busyShares();
        return all.stream()
                .map(loop ->
                        new LoopView(loop.index(), shares.get(loop.index()), loop.requests(), virtualDisksOn(loop)))
                .toList();
    }

    private long virtualDisksOn(EngineLoop loop) {
        return loops.bindings().values().stream()
                .filter(binding -> binding.loop().equals(loop))
                .count();
    }
}
