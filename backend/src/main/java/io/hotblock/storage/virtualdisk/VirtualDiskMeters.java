package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskClosed;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskOpened;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRenamed;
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
            Map.entry("forgone.hit.bytes", Statistics::forgoneHitBytes),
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

    private static final Map<String, ToDoubleFunction<VirtualDiskSummary>> LISTED = Map.of(
            "used.bytes",
            VirtualDiskSummary::usedBytes,
            "snapshots",
            listed -> Listings.historyOf(listed).snapshots(),
            "snapshot.bytes",
            listed -> Listings.historyOf(listed).snapshotBytes());

    private final MeterRegistry registry;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final LoopPlacement placement;

    /** Micrometer holds a meter's source weakly. */
    private final Map<UUID, Source> sources = new ConcurrentHashMap<>();

    VirtualDiskMeters(
            MeterRegistry registry,
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            LoopPlacement placement) {
        this.registry = registry;
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.placement = placement;
    }

    Statistics statistics(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return reconciler.requireOpen(disk).loop().control(new Command.Statistics(disk.id()), Statistics.class);
    }

    HeatMap heatMap(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return reconciler.requireOpen(disk).loop().control(new Command.HeatMap(disk.id()), HeatMap.class);
    }

    @EventListener
    void on(VirtualDiskOpened event) {
        sources.computeIfAbsent(event.id(), id -> new Source(id, event.name()));
    }

    @EventListener
    void on(VirtualDiskClosed event) {
        withdraw(event.id());
    }

    @EventListener
    void on(VirtualDiskRenamed event) {
        if (withdraw(event.id())) {
            sources.put(event.id(), new Source(event.id(), event.name()));
        }
    }

    private boolean withdraw(UUID id) {
        Source source = sources.remove(id);
        if (source != null) {
            source.meters.forEach(registry::remove);
        }
        return source != null;
    }

    private final class Source {
        private final UUID id;
        private final String name;
        private final List<Meter> meters = new ArrayList<>();
        private Statistics last;
        private long readAtNanos;

        Source(UUID id, String name) {
            this.id = id;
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
            LISTED.forEach((meter, figure) ->
                    meters.add(Gauge.builder("hotblock." + meter, this, source -> source.listed(figure))
                            .tags(tags)
                            .register(registry)));
            meters.add(Gauge.builder("hotblock.rollback.progress", this, Source::rollbackProgress)
                    .tags(tags)
                    .register(registry));
            meters.add(Gauge.builder("hotblock.cache.dirty.limit.bytes", this, Source::dirtyLimitBytes)
                    .tags(tags)
                    .register(registry));
        }

        private double listed(ToDoubleFunction<VirtualDiskSummary> figure) {
            return virtualDisks
                    .find(id)
                    .flatMap(disk -> disk.listingIn(placement.recentState()))
                    .map(figure::applyAsDouble)
                    .orElse(Double.NaN);
        }

        private double rollbackProgress() {
            return virtualDisks
                    .status(id, placement.recentState())
                    .map(VirtualDiskStatus::rollbackProgress)
                    .orElse(Double.NaN);
        }

        private double dirtyLimitBytes() {
            return virtualDisks
                    .find(name)
                    .filter(VirtualDisk::writesBack)
                    .flatMap(disk -> virtualDisks.status(disk.id(), placement.state()))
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
