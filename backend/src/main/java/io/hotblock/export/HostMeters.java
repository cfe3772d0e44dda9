package io.hotblock.export;

import io.hotblock.engine.Engine;
import io.hotblock.export.transport.ConnectionSlots;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Publishes what hosts hold, over all protocols. With no host connected, each of these returns to 0. */
@Component
class HostMeters {
    HostMeters(MeterRegistry registry, Engine engine, Gate gate, ConnectionSlots slots) {
        publish(registry, "connections", "Hosts' connections, with those that are still logging in", slots::taken);
        publish(registry, "sessions", "Connections that have been let in to a virtual disk", gate::sessionCount);
        publish(
                registry,
                "borrowed.bytes",
                "Buffer memory that connections hold beyond their reserves",
                gate::borrowedBytes);
        publish(
                registry,
                "buffers",
                "Buffers that connections hold",
                () -> engine.loops().stream()
                        .mapToLong(loop -> loop.buffers().lentCount())
                        .sum());
        publish(
                registry,
                "waiting.connections",
                "Connections that have had to wait for buffer memory in the last second",
                () -> count(gate, standing -> standing.waitingSince() != null));
        publish(
                registry,
                "stalled.connections",
                "Connections that hold buffers because their host neither reads replies nor sends its data",
                () -> count(gate, standing -> standing.stalledSince() != null));
    }

    private static long count(Gate gate, Predicate<MemoryShare.Standing> test) {
        return gate.connected().stream()
                .filter(session -> test.test(session.memory().standing()))
                .count();
    }

    private static void publish(MeterRegistry registry, String name, String help, Supplier<Number> value) {
        Gauge.builder("hotblock.host." + name, value).description(help).register(registry);
    }
}
