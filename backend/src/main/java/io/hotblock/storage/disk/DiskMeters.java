package io.hotblock.storage.disk;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.engine.Reply.DiskStatus;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Publishes each disk's state, and the activity of those that are open, as {@code hotblock_disk_*}. */
@Component
class DiskMeters {
    private static final String PREFIX = "hotblock_disk_";

    private final Disks disks;
    private final LoopPlacement placement;

    private record Row(DiskView disk, @Nullable DiskActivity activity, long checksumErrors) {
        Labels labels() {
            return Labels.of(
                    "disk", disk.path(), "id", disk.id().toString(), "simulated", String.valueOf(disk.simulated()));
        }
    }

    DiskMeters(PrometheusRegistry registry, Disks disks, LoopPlacement placement) {
        this.disks = disks;
        this.placement = placement;
        registry.register((MultiCollector) this::collect);
    }

    private MetricSnapshots collect() {
        EngineState engineState = placement.state();
        List<Row> all = disks.all().stream()
                .map(disk -> new Row(
                        disks.view(disk, engineState),
                        engineState.activity().get(disk.id()),
                        Optional.ofNullable(engineState.disks().get(disk.id()))
                                .map(DiskStatus::checksumErrors)
                                .orElse(0L)))
                .toList();
        List<Row> open = all.stream().filter(row -> row.activity() != null).toList();
        return MetricSnapshots.of(
                gauge(
                        "online",
                        "0 while it is failed or missing.",
                        all,
                        row -> row.disk().state() == DiskState.ONLINE ? 1 : 0),
                gauge(
                        "stalled_seconds",
                        "How long it has now answered nothing.",
                        open,
                        row -> row.activity().stalledMicros() / 1e6),
                counter(
                        "requests",
                        "Requests that have ended.",
                        open,
                        row -> row.activity().requests()),
                counter(
                        "bytes",
                        "Read, written and trimmed.",
                        open,
                        row -> row.activity().bytes()),
                counter(
                        "busy_seconds",
                        "Time with any request in flight.",
                        open,
                        row -> row.activity().busyMicros() / 1e6),
                counter(
                        "wait_seconds",
                        "The sum of all requests' times.",
                        open,
                        row -> row.activity().waitedMicros() / 1e6),
                counter(
                        "errors",
                        "Requests that have failed.",
                        open,
                        row -> row.disk().errorCount()),
                counter("checksum_errors", "Pages that a pool's disk had wrong.", open, Row::checksumErrors));
    }

    private static MetricSnapshot gauge(String name, String help, List<Row> rows, ToDoubleFunction<Row> figure) {
        var gauge = GaugeSnapshot.builder().name(PREFIX + name).help(help);
        rows.forEach(row -> gauge.dataPoint(GaugeDataPointSnapshot.builder()
                .labels(row.labels())
                .value(figure.applyAsDouble(row))
                .build()));
        return gauge.build();
    }

    private static MetricSnapshot counter(String name, String help, List<Row> rows, ToDoubleFunction<Row> figure) {
        var counter = CounterSnapshot.builder().name(PREFIX + name).help(help);
        rows.forEach(row -> counter.dataPoint(CounterDataPointSnapshot.builder()
                .labels(row.labels())
                .value(figure.applyAsDouble(row))
                .build()));
        return counter.build();
    }
}
