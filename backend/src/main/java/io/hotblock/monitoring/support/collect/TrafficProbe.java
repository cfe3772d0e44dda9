package io.hotblock.monitoring.support.collect;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Watches the virtual disks' traffic for the same moment as {@link EngineProbes} watches the disks. */
@Component
class TrafficProbe {
    private final ApiViews api;
    private final VirtualDisks virtualDisks;

    /**
     * @param meanInFlight of the requests that ended meanwhile
     * @param ssdBytesPerSecond what it asked of its cache's SSDs
     * @param backingBytesPerSecond what it asked of the storage beneath
     */
    record Traffic(
            String virtualDisk,
            double iops,
            double bytesPerSecond,
            double meanInFlight,
            double latencyMicros,
            double ssdBytesPerSecond,
            double backingBytesPerSecond,
            List<HostTraffic> hosts) {}

    /** Over all connections from one address that asked for anything. */
    record HostTraffic(String address, String protocols, double iops, double bytesPerSecond) {
        HostTraffic plus(HostTraffic other) {
            return new HostTraffic(
                    address,
                    protocols.contains(other.protocols) ? protocols : protocols + " and " + other.protocols,
                    iops + other.iops,
                    bytesPerSecond + other.bytesPerSecond);
        }
    }

    private record Sample(JsonNode statistics, JsonNode connections, long atNanos) {
        double growth(Sample earlier, String... pointers) {
            return grown(earlier.statistics, statistics, pointers);
        }

        /** A connection that is new since then began at 0. */
        double growthOf(JsonNode connection, Sample earlier, String... pointers) {
            JsonNode before = earlier.connections
                    .valueStream()
                    .filter(old -> Stream.of("address", "port", "connectedAt")
                            .allMatch(field -> old.path(field).equals(connection.path(field))))
                    .findAny()
                    .orElse(MissingNode.getInstance());
            return grown(before, connection, pointers);
        }

        private static double grown(JsonNode from, JsonNode to, String... pointers) {
            return Stream.of(pointers)
                    .mapToDouble(pointer ->
                            to.at(pointer).asDouble(0) - from.at(pointer).asDouble(0))
                    .map(grown -> Math.max(0, grown))
                    .sum();
        }
    }

    TrafficProbe(ApiViews api, VirtualDisks virtualDisks) {
        this.api = api;
        this.virtualDisks = virtualDisks;
    }

    void watch(CollectorOutput output) throws InterruptedException {
        Map<String, Sample> before = samples();
        Thread.sleep(EngineProbes.WATCH_MILLIS);
        output.addAll(samples().entrySet().stream()
                .filter(after -> before.containsKey(after.getKey()))
                .map(after -> traffic(after.getKey(), before.get(after.getKey()), after.getValue()))
                .toList());
    }

    private Map<String, Sample> samples() {
        Map<String, Sample> samples = new LinkedHashMap<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            try {
                Map<String, String> name = Map.of("name", disk.name());
                JsonNode statistics = api.get("/virtual-disks/{name}/stats", name);
                JsonNode connections = api.get("/virtual-disks/{name}/connections", name);
                samples.put(disk.name(), new Sample(statistics, connections, System.nanoTime()));
            } catch (Refusal offline) {
                // It has no traffic, and the statistics' own file says why.
            }
        }
        return samples;
    }

    private static Traffic traffic(String name, Sample first, Sample last) {
        double seconds = (last.atNanos() - first.atNanos()) / 1e9;
        double requests = last.growth(first, "/readRequests", "/writeRequests");
        double waitedMicros = last.growth(first, "/readLatency/totalMicros", "/writeLatency/totalMicros");
        return new Traffic(
                name,
                requests / seconds,
                last.growth(first, "/readBytes", "/writeBytes") / seconds,
                waitedMicros / 1e6 / seconds,
                waitedMicros / Math.max(1, requests),
                last.growth(first, "/readHitBytes", "/ssdWriteBytes") / seconds,
                last.growth(first, "/backingReadBytes", "/backingWriteBytes") / seconds,
                hosts(first, last, seconds));
    }

    private static List<HostTraffic> hosts(Sample first, Sample last, double seconds) {
        Map<String, HostTraffic> hosts = new TreeMap<>();
        for (JsonNode connection : last.connections()) {
            var own = new HostTraffic(
                    connection.path("address").asString(),
                    connection.path("protocol").asString(),
                    last.growthOf(connection, first, "/requests") / seconds,
                    last.growthOf(connection, first, "/readBytes", "/writtenBytes") / seconds);
            if (own.iops() > 0) {
                hosts.merge(own.address(), own, HostTraffic::plus);
            }
        }
        return List.copyOf(hosts.values());
    }
}
