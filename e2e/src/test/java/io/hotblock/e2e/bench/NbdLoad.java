package io.hotblock.e2e.bench;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Tools;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Drives NBD exports with engine-native/load, one connection each. */
final class NbdLoad {
    static final Path PROGRAM = Run.ROOT.resolve("engine-native/target/release/hotblock-load");

    /** Each round has its own, or a cache would meet the same requests again. */
    private static final AtomicLong SEED = new AtomicLong();

    record Export(String url, long pid) {}

    private NbdLoad() {}

    static Contender of(String name, List<Export> exports) {
        return of(name, exports, Long.MAX_VALUE);
    }

    /** Uses only the first {@code spanBytes} of each. */
    static Contender of(String name, List<Export> exports, long spanBytes) {
        return new Contender(name, (load, seconds) -> drive(exports, spanBytes, load, seconds));
    }

    static Contender of(String name, Appliance appliance, String url) {
        return of(name, List.of(new Export(url, appliance.pid())));
    }

    private static Sample drive(List<Export> exports, long spanBytes, Load load, double seconds) throws Exception {
        List<Object> command = new ArrayList<>(List.of(
                PROGRAM,
                "--seconds=" + seconds,
                "--depth=" + load.depth(),
                "--sizes=" + load.sizeBytes(),
                "--write-percent=" + load.writePercent(),
                "--durable=" + load.isDurable(),
                "--offsets=" + (load.isStream() ? "streams:1" : "random"),
                "--span=" + spanBytes,
                "--seed=" + SEED.incrementAndGet()));
        exports.forEach(export -> command.add(export.url()));
        double cpuBefore = cpuSeconds(exports);
        String printed = Tools.run(command.toArray());
        double cpuSeconds = cpuSeconds(exports) - cpuBefore;
        JsonNode report = JsonMapper.shared().readTree(printed);
        double requests = report.required("requests").asDouble();
        double tookSeconds = report.required("seconds").asDouble();
        return new Sample(
                requests / tookSeconds,
                report.required("bytes").asDouble() / tookSeconds,
                report.required("p50Micros").asDouble(),
                report.required("p999Micros").asDouble(),
                report.required("worstMicros").asDouble(),
                1e6 * cpuSeconds / requests);
    }

    private static double cpuSeconds(List<Export> exports) {
        return exports.stream()
                .mapToLong(Export::pid)
                .distinct()
                .mapToDouble(Proc::cpuSeconds)
                .sum();
    }
}
