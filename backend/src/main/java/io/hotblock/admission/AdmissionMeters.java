package io.hotblock.admission;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Publishes how near the API is to its limits. */
@Component
class AdmissionMeters {
    AdmissionMeters(MeterRegistry registry, WebServer server, AdmissionFilter filter, Waits waits) {
        gauge(
                registry,
                "connections",
                "Open connections to the API.",
                () -> server.connections().openCount());
        gauge(registry, "requests.running", "Requests in progress.", filter.places()::takenCount);
        gauge(registry, "requests.queued", "Requests that wait for their turn.", filter.places()::lineLength);
        gauge(registry, "requests.waiting", "Requests that wait for a job to end.", waits::count);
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

    private static void gauge(MeterRegistry registry, String name, String help, Supplier<Number> value) {
        Gauge.builder("hotblock.api." + name, value).description(help).register(registry);
    }
}
