package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Reply.Latency;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.platform.problem.Refusal;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Publishes the engine's latency histograms, from which Prometheus can take percentiles over any span of time. */
@Component
class LatencyMeters {
    /** The buckets end at powers of two, from 16 µs to 34 s. */
    private static final int FIRST_POWER = 4;

    private static final int LAST_POWER = 25;

    private final VirtualDisks virtualDisks;
    private final VirtualDiskMeters meters;

    LatencyMeters(PrometheusRegistry registry, VirtualDisks virtualDisks, VirtualDiskMeters meters) {
        this.virtualDisks = virtualDisks;
        this.meters = meters;
        registry.register((MultiCollector) this::collect);
    }

    private MetricSnapshots collect() {
        var reads = HistogramSnapshot.builder()
                .name("hotblock_read_latency_seconds")
                .help("The time of hosts' reads in the engine.");
        var writes = HistogramSnapshot.builder()
                .name("hotblock_write_latency_seconds")
                .help("The time of hosts' writes in the engine.");
        for (VirtualDisk disk : virtualDisks.all()) {
            statistics(disk).ifPresent(now -> {
                reads.dataPoint(histogram(disk, now.readLatency()));
                writes.dataPoint(histogram(disk, now.writeLatency()));
            });
        }
        return MetricSnapshots.of(reads.build(), writes.build());
    }

    private Optional<Statistics> statistics(VirtualDisk disk) {
        try {
            return Optional.of(meters.statistics(disk.name()));
        } catch (Refusal closed) {
            return Optional.empty();
        }
    }

    private static HistogramDataPointSnapshot histogram(VirtualDisk disk, Latency latency) {
        int last = LAST_POWER - FIRST_POWER + 1;
        double[] bounds = new double[last + 1];
        for (int bucket = 0; bucket <= last; bucket++) {
            bounds[bucket] = bucket == last ? Double.POSITIVE_INFINITY : (1L << (FIRST_POWER + bucket)) / 1e6;
        }
        long[] counts = new long[last + 1];
        for (int power = 0; power < latency.histogram().size(); power++) {
            counts[Math.max(0, Math.min(power - FIRST_POWER, last))] +=
                    latency.histogram().get(power);
        }
        return HistogramDataPointSnapshot.builder()
                .labels(Labels.of("virtual_disk", disk.name()))
                .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, counts))
                .sum(latency.totalMicros() / 1e6)
                .build();
    }
}
