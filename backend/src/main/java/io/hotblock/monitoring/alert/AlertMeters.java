package io.hotblock.monitoring.alert;

import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.List;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Publishes the active alerts, and how their channels fare. */
@Component
class AlertMeters {
    AlertMeters(PrometheusRegistry registry, Alerts alerts, Channels channels) {
        GaugeWithCallback.builder()
                .name("hotblock_alerts")
                .help("Active alerts. A kind without any is absent.")
                .labelNames("kind", "severity")
                .callback(gauge -> alerts.active().stream()
                        .collect(Collectors.groupingBy(
                                alert -> List.of(alert.kind(), alert.severity().word()), Collectors.counting()))
                        .forEach((labels, count) -> gauge.call(count.doubleValue(), labels.get(0), labels.get(1))))
                .register(registry);
        GaugeWithCallback.builder()
                .name("hotblock_alert_channel_failing")
                .help("1 if the last attempt to send failed.")
                .labelNames("channel")
                .callback(gauge -> channels.all()
                        .keySet()
                        .forEach(name -> gauge.call(channels.deliveryOf(name).lastError() == null ? 0 : 1, name)))
                .register(registry);
    }
}
