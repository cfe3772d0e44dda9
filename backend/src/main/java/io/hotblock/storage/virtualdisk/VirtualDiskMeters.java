package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Command;
import io.hotblock.engine.Engine;
import io.hotblock.engine.EngineLoop;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.CacheStatus;
import io.hotblock.engine.Reply.HeatMap;
import io.hotblock.engine.Reply.NamedStatistics;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.engine.Reply.VirtualDiskSummary;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ResourceBundle;
import java.util.UUID;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Publishes the statistics of each open virtual disk as {@code hotblock_*} meters. They are made at each scrape, from one
 * reply of each loop, so a virtual disk costs nothing in between.
 */
@Component
class VirtualDiskMeters {
    private static final double MICROS_PER_SECOND = 1e6;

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
            Map.entry("limit.wait.seconds", now -> now.limitWaitMicros() / MICROS_PER_SECOND),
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

    private final ResourceBundle help = ResourceBundle.getBundle("meter-help");
    private final Engine engine;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final LoopPlacement placement;

    record Reading(
            Labels labels,
            VirtualDisk disk,
            Statistics statistics,
            @Nullable VirtualDiskStatus status,
            @Nullable VirtualDiskSummary listed) {}

    VirtualDiskMeters(
            PrometheusRegistry registry,
            Engine engine,
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            LoopPlacement placement) {
        this.engine = engine;
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.placement = placement;
        registry.register((MultiCollector) this::collect);
    }

    Statistics statistics(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return reconciler.requireOpen(disk).loop().control(new Command.Statistics(disk.id()), Statistics.class);
    }

    HeatMap heatMap(String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return reconciler.requireOpen(disk).loop().control(new Command.HeatMap(disk.id()), HeatMap.class);
    }

    private MetricSnapshots collect() {
        List<Reading> readings = read();
        var all = MetricSnapshots.builder();
        COUNTERS.forEach((meter, figure) -> all.metricSnapshot(counter(meter, readings, figure)));
        GAUGES.forEach((meter, figure) ->
                all.metricSnapshot(gauge(meter, readings, it -> figure.applyAsDouble(it.statistics()))));
        LISTED.forEach((meter, figure) -> all.metricSnapshot(
                gauge(meter, readings, it -> it.listed() == null ? Double.NaN : figure.applyAsDouble(it.listed()))));
        all.metricSnapshot(gauge("rollback.progress", readings, VirtualDiskMeters::rollbackProgress));
        all.metricSnapshot(gauge("cache.dirty.limit.bytes", readings, VirtualDiskMeters::dirtyLimitBytes));
        all.metricSnapshot(gauge("engine.loop", readings, this::loopOf));
        LatencyHistograms.of(readings).forEach(all::metricSnapshot);
        return all.build();
    }

    /** In the order of their names. */
    private List<Reading> read() {
        EngineState engineState = placement.thoroughState();
        Map<UUID, Statistics> statistics = new HashMap<>();
        for (EngineLoop loop : engine.loops()) {
            for (NamedStatistics each : loop.control(new Command.AllStatistics(), NamedStatistics[].class)) {
                statistics.put(each.id(), each.statistics());
            }
        }
        return virtualDisks.all().stream()
                .filter(disk -> statistics.containsKey(disk.id()) && virtualDisks.isOpen(disk.id()))
                .map(disk -> new Reading(
                        Labels.of("virtual_disk", disk.name()),
                        disk,
                        statistics.get(disk.id()),
                        engineState.virtualDisks().get(disk.id()),
                        disk.listingIn(engineState).orElse(null)))
                .toList();
    }

    private CounterSnapshot counter(String meter, List<Reading> readings, ToDoubleFunction<Statistics> figure) {
        var counter = CounterSnapshot.builder().name(nameOf(meter)).help(helpOf(meter));
        readings.forEach(reading -> counter.dataPoint(CounterDataPointSnapshot.builder()
                .labels(reading.labels())
                .value(figure.applyAsDouble(reading.statistics()))
                .build()));
        return counter.build();
    }

    private GaugeSnapshot gauge(String meter, List<Reading> readings, ToDoubleFunction<Reading> figure) {
        var gauge = GaugeSnapshot.builder().name(nameOf(meter)).help(helpOf(meter));
        readings.forEach(reading -> gauge.dataPoint(GaugeDataPointSnapshot.builder()
                .labels(reading.labels())
                .value(figure.applyAsDouble(reading))
                .build()));
        return gauge.build();
    }

    private static String nameOf(String meter) {
        return "hotblock_" + meter.replace('.', '_');
    }

    private String helpOf(String meter) {
        return help.getString("hotblock." + meter);
    }

    private double loopOf(Reading reading) {
        return virtualDisks
                .loopOf(reading.disk().id())
                .map(Integer::doubleValue)
                .orElse(Double.NaN);
    }

    private static double rollbackProgress(Reading reading) {
        return Optional.ofNullable(reading.status())
                .map(VirtualDiskStatus::rollbackProgress)
                .orElse(Double.NaN);
    }

    private static double dirtyLimitBytes(Reading reading) {
        return Optional.ofNullable(reading.status())
                .filter(status -> reading.disk().writesBack())
                .map(VirtualDiskStatus::cache)
                .map(CacheStatus::dirtyLimitBytes)
                .orElse(0L);
    }
}
