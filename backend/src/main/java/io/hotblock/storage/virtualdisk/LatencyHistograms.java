package io.hotblock.storage.virtualdisk;

import io.hotblock.engine.Reply.Latency;
import io.hotblock.engine.Reply.Statistics;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.Comparator;
import java.util.List;

/** The engine's latency histograms, from which Prometheus can take percentiles over any span of time. */
final class LatencyHistograms {
    /** They take twice the lines of all other meters of a virtual disk, so only the busiest have them. */
    static final int MOST_VIRTUAL_DISKS = 100;

    /** The buckets end at powers of two, from 16 µs to 34 s. */
    private static final int FIRST_POWER = 4;

    private static final int LAST_POWER = 25;

    private LatencyHistograms() {}

    static List<HistogramSnapshot> of(List<VirtualDiskMeters.Reading> readings) {
        var reads = HistogramSnapshot.builder()
                .name("hotblock_read_latency_seconds")
                .help("The time of hosts' reads in the engine.");
        var writes = HistogramSnapshot.builder()
                .name("hotblock_write_latency_seconds")
                .help("The time of hosts' writes in the engine.");
        readings.stream()
                .sorted(Comparator.comparingLong(reading -> -requests(reading.statistics())))
                .limit(MOST_VIRTUAL_DISKS)
                .forEach(reading -> {
                    reads.dataPoint(
                            histogram(reading.labels(), reading.statistics().readLatency()));
                    writes.dataPoint(
                            histogram(reading.labels(), reading.statistics().writeLatency()));
                });
        return List.of(reads.build(), writes.build());
    }

    private static long requests(Statistics statistics) {
        return statistics.readRequests() + statistics.writeRequests();
    }

    private static HistogramDataPointSnapshot histogram(Labels labels, Latency latency) {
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
                .labels(labels)
                .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, counts))
                .sum(latency.totalMicros() / 1e6)
                .build();
    }
}
