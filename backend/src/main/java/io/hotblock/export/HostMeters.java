package io.hotblock.export;

import io.hotblock.engine.Engine;
import io.hotblock.export.transport.ConnectionSlots;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Publishes what hosts hold, over all protocols. With no host connected, each of these returns to 0. */
@Component
class HostMeters {
    HostMeters(MeterRegistry registry, Engine engine, Gate gate, ConnectionSlots slots) {
        publish(registry, "connections", slots::taken);
        publish(registry, "sessions", gate::sessionCount);
        publish(registry, "borrowed.bytes", gate::borrowedBytes);
        publish(
                registry,
                "buffers",
                () -> engine.loops().stream()
                        .mapToLong(loop -> loop.buffers().lentCount())
                        .sum());
    }

    private static void publish(MeterRegistry registry, String name, Supplier<Number> value) {
        Gauge.builder("hotblock.host." + name, value).register(registry);
    }
}
