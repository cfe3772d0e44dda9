package io.hotblock.monitoring.contention;

import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Publishes limits and queues, for only those virtual disks that have any. */
@Component
class BottleneckMeters {
    private final Bottlenecks bottlenecks;
    private final VirtualDisks virtualDisks;

    BottleneckMeters(PrometheusRegistry registry, Bottlenecks bottlenecks, VirtualDisks virtualDisks) {
        this.bottlenecks = bottlenecks;
        this.virtualDisks = virtualDisks;
        registry.register((MultiCollector) this::collect);
    }

    private MetricSnapshots collect() {
        var waiting = gauge("bottleneck_waiting_requests", "The mean number of requests that were held back lately.");
        var share = gauge("bottleneck_share_ratio", "A virtual disk's part of the service where there is a queue.");
        for (Bottleneck bottleneck : bottlenecks.all()) {
            String kind = bottleneck.kind().name().toLowerCase(Locale.ROOT).replace('_', '-');
            Labels place = Labels.of("kind", kind, "name", Objects.requireNonNullElse(bottleneck.name(), ""));
            for (Bottleneck.Party party : bottleneck.virtualDisks()) {
                Labels labels = place.add("virtual_disk", party.virtualDisk());
                add(waiting, labels, party.waiting());
                add(share, labels, party.share());
            }
        }
        var iops = gauge("limit_requests_per_second", "A virtual disk's limit on requests.");
        var bytes = gauge("limit_bytes_per_second", "A virtual disk's limit on bytes.");
        for (VirtualDisk disk : virtualDisks.all()) {
            Labels labels = Labels.of("virtual_disk", disk.name());
            add(iops, labels, disk.limits().iops());
            add(bytes, labels, disk.limits().bytesPerSecond());
        }
        return MetricSnapshots.of(waiting.build(), share.build(), iops.build(), bytes.build());
    }

    private static GaugeSnapshot.Builder gauge(String name, String help) {
        return GaugeSnapshot.builder().name("hotblock_" + name).help(help);
    }

    private static void add(GaugeSnapshot.Builder gauge, Labels labels, @Nullable Number value) {
        if (value != null) {
            gauge.dataPoint(GaugeDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value.doubleValue())
                    .build());
        }
    }
}
