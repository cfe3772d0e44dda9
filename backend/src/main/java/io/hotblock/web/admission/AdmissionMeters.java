package io.hotblock.web.admission;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Publishes how near the API is to its limits. */
@Component
class AdmissionMeters {
    private final MeterRegistry registry;

    AdmissionMeters(MeterRegistry registry, WebServer server, AdmissionFilter filter, JobWaits waits) {
        this.registry = registry;
        gauge(
                "connections",
                "Open connections to the API.",
                () -> server.connections().openCount());
        gauge("requests.running", "Requests in progress.", filter.slots()::takenCount);
        gauge("requests.queued", "Requests that wait for their turn.", filter.slots()::lineLength);
        gauge("requests.waiting", "Requests that wait for a job to end.", waits::count);
        FunctionCounter.builder("hotblock.api.refused.requests", filter, AdmissionFilter::refusalCount)
                .description("Requests that were refused because too many were running or waiting.")
                .register(registry);
        FunctionCounter.builder(
                        "hotblock.api.cut.connections",
                        server,
                        web -> web.connections().cutCount())
                .description("Idle, slow or abandoned connections that were closed to make room.")
                .register(registry);
    }

    private void gauge(String name, String help, Supplier<Number> value) {
        Gauge.builder("hotblock.api." + name, value).description(help).register(registry);
    }
}
