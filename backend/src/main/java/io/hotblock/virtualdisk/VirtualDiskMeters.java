package io.hotblock.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.problem.Refusal;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Publishes the statistics of each open virtual disk as {@code hotblock_*} meters. */
@Component
class VirtualDiskMeters {
    private static final double MICROS_PER_SECOND = 1e6;

    /** A scrape reads all meters of a virtual disk from one reply of the engine. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final Map<String, ToDoubleFunction<Statistics>> COUNTERS = Map.ofEntries(
            Map.entry("read.requests", Statistics::readRequests),
            Map.entry("write.requests", Statistics::writeRequests),
            Map.entry("failed.requests", Statistics::failedRequests),
            Map.entry("read.bytes", Statistics::readBytes),
            Map.entry("read.hit.bytes", Statistics::readHitBytes),
            Map.entry("prefetch.hit.bytes", Statistics::prefetchHitBytes),
            Map.entry("write.bytes", Statistics::writeBytes),
            Map.entry("backing.read.bytes", Statistics::backingReadBytes),
            Map.entry("backing.write.bytes", Statistics::backingWriteBytes),
            Map.entry("ssd.write.bytes", Statistics::ssdWriteBytes),
            Map.entry("checksum.errors", Statistics::checksumErrors),
            Map.entry("read.seconds", now -> now.readLatency().totalMicros() / MICROS_PER_SECOND),
            Map.entry("write.seconds", now -> now.writeLatency().totalMicros() / MICROS_PER_SECOND));

    private static final Map<String, ToDoubleFunction<Statistics>> GAUGES = Map.of(
            "cache.capacity.bytes",
            Statistics::capacityBytes,
            "cache.cached.bytes",
            Statistics::cachedBytes,
            "cache.dirty.bytes",
            now -> now.dirtyBytes() == null ? Double.NaN : now.dirtyBytes(),
            "cache.populating.bytes",
            Statistics::populatingBytes,
            "read.latency.p99.seconds",
            now -> now.readLatency().p99Micros() / MICROS_PER_SECOND,
            "write.latency.p99.seconds",
            now -> now.writeLatency().p99Micros() / MICROS_PER_SECOND);

    private final MeterRegistry registry;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskKeeper keeper;
    private final Placement placement;

    /** Micrometer holds a meter's source weakly. */
    private final Map<UUID, Source> sources = new ConcurrentHashMap<>();

    VirtualDiskMeters(
            MeterRegistry registry, VirtualDisks virtualDisks, VirtualDiskKeeper keeper, Placement placement) {
        this.registry = registry;
        this.virtualDisks = virtualDisks;
        this.keeper = keeper;
        this.placement = placement;
    }

    Statistics statistics(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        var counted = keeper.requireOpen(disk).loop().control(new Command.Statistics(disk.id()), Statistics.class);
        return virtualDisks.isStranded(disk.id()) ? counted.withDirtyBytesUnknown() : counted;
    }

    HeatMap heatMap(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return keeper.requireOpen(disk).loop().control(new Command.HeatMap(disk.id()), HeatMap.class);
    }

    @EventListener
    void on(VirtualDiskOpened event) {
        sources.computeIfAbsent(event.id(), id -> new Source(event.name()));
    }

    @EventListener
    void on(VirtualDiskClosed event) {
        Source source = sources.remove(event.id());
        if (source != null) {
            source.meters.forEach(registry::remove);
        }
    }

    private final class Source {
        private final String name;
        private final List<Meter> meters = new ArrayList<>();
        private Statistics last;
        private long readAtNanos;

        Source(String name) {
            this.name = name;
            Tags tags = Tags.of("virtual_disk", name);
            COUNTERS.forEach((meter, figure) ->
                    meters.add(FunctionCounter.builder("hotblock." + meter, this, source -> source.read(figure))
                            .tags(tags)
                            .register(registry)));
            GAUGES.forEach((meter, figure) ->
                    meters.add(Gauge.builder("hotblock." + meter, this, source -> source.read(figure))
                            .tags(tags)
                            .register(registry)));
            meters.add(Gauge.builder("hotblock.cache.dirty.limit.bytes", this, Source::dirtyLimitBytes)
                    .tags(tags)
                    .register(registry));
        }

        private double dirtyLimitBytes() {
            return virtualDisks
                    .find(name)
                    .filter(VirtualDisk::writesBack)
                    .flatMap(disk -> virtualDisks.status(disk.id(), placement.snapshot()))
                    .map(VirtualDiskStatus::cache)
                    .map(CacheStatus::dirtyLimitBytes)
                    .orElse(0L);
        }

        private synchronized double read(ToDoubleFunction<Statistics> figure) {
            if (last == null || System.nanoTime() - readAtNanos > FRESH_NANOS) {
                try {
                    last = statistics(name);
                    readAtNanos = System.nanoTime();
                } catch (Refusal closedMeanwhile) {
                    return last == null ? 0 : figure.applyAsDouble(last);
                }
            }
            return figure.applyAsDouble(last);
        }
    }
}
