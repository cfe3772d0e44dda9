package io.hotblock.hosts.export;

import io.hotblock.engine.Engine;
import io.hotblock.hosts.transport.ConnectionSlots;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Publishes what hosts hold, over all protocols. With no host connected, each of these returns to 0. */
@Component
class HostMeters {
    private final MeterRegistry registry;

    HostMeters(MeterRegistry registry, Engine engine, HostAccess access, ConnectionSlots slots) {
        this.registry = registry;
        publish("connections", "Hosts' connections, with those that are still logging in", slots::taken);
        publish("sessions", "Connections that have been let in to a virtual disk", access::sessionCount);
        publish("borrowed.bytes", "Buffer memory that connections hold beyond their reserves", access::borrowedBytes);
        publish(
                "buffers",
                "Buffers that connections hold",
                () -> engine.loops().stream()
                        .mapToLong(loop -> loop.buffers().lentCount())
                        .sum());
        publish(
                "waiting.connections",
                "Connections that have had to wait for buffer memory in the last second",
                () -> count(access, standing -> standing.waitingSince() != null));
        publish(
                "stalled.connections",
                "Connections that hold buffers because their host neither reads replies nor sends its data",
                () -> count(access, standing -> standing.stalledSince() != null));
    }

    private static long count(HostAccess access, Predicate<ConnectionBuffers.Standing> test) {
        return access.connected().stream()
                .filter(session -> test.test(session.memory().standing()))
                .count();
    }

    private void publish(String name, String help, Supplier<Number> value) {
        Gauge.builder("hotblock.host." + name, value).description(help).register(registry);
    }
}
