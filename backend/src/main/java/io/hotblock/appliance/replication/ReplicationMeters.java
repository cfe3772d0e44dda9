package io.hotblock.appliance.replication;

import io.hotblock.appliance.replica.ReplicaViews;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import org.springframework.stereotype.Component;

/** Publishes the lag on both sides, and whether runs fail. */
@Component
class ReplicationMeters {
    private static final String DISK = "virtual_disk";

    ReplicationMeters(
            PrometheusRegistry registry, MeterRegistry meters, ReplicationViews replications, ReplicaViews replicas) {
        sentCounter(meters);
        GaugeWithCallback.builder()
                .name("hotblock_replication_lag_seconds")
                .help("The age of the newest snapshot that the peer has, or of the setting before the first.")
                .labelNames(DISK, "peer")
                .callback(gauge -> replications
                        .all()
                        .forEach(each -> gauge.call((double) each.lagSeconds(), each.virtualDisk(), each.peer())))
                .register(registry);
        GaugeWithCallback.builder()
                .name("hotblock_replication_failing")
                .help("1 if the last run failed.")
                .labelNames(DISK, "peer")
                .callback(gauge -> replications
                        .all()
                        .forEach(each -> gauge.call(each.error() == null ? 0 : 1, each.virtualDisk(), each.peer())))
                .register(registry);
        GaugeWithCallback.builder()
                .name("hotblock_replica_lag_seconds")
                .help("The age of a replica's newest snapshot. One without any is absent.")
                .labelNames(DISK)
                .callback(gauge -> replicas.all().stream()
                        .filter(each -> each.lagSeconds() != null)
                        .forEach(each -> gauge.call(each.lagSeconds().doubleValue(), each.virtualDisk())))
                .register(registry);
    }

    static Counter sentCounter(MeterRegistry meters) {
        return Counter.builder("hotblock.replication.sent")
                .baseUnit("bytes")
                .description("Compressed data that was sent to peers.")
                .register(meters);
    }
}
