package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.size;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Hosts that sit on buffer memory, and those that wait for it. */
record HeldMemory(Evidence evidence, Report report) {
    /** Any busy connection stalls or waits for a moment. */
    private static final Duration MOMENT = Duration.ofSeconds(2);

    void find() {
        List<JsonNode> all = evidence.rows(Contents.CONNECTIONS).stream()
                .flatMap(row -> row.path("connections").valueStream())
                .toList();
        List<JsonNode> stalled =
                all.stream().filter(each -> lasts(each, "stalledSince")).toList();
        List<JsonNode> waiting = all.stream()
                .filter(each -> lasts(each, "waitingSince") && !stalled.contains(each))
                .toList();
        String waiters = waiting.isEmpty() ? "" : "Waiting for memory: " + named(waiting) + ".";
        for (List<JsonNode> own : byHost(stalled)) {
            report.add(
                    waiting.isEmpty() ? Report.Weight.WARNING : Report.Weight.PROBLEM,
                    "Host {} has stopped reading replies or sending data, and holds {} of buffer memory: {}. {} Check that host and its link.",
                    own.get(0).path("address"),
                    size(heldBytes(own)),
                    named(own),
                    waiters);
        }
        if (stalled.isEmpty() && !waiting.isEmpty()) {
            List<JsonNode> most = byHost(all).get(0);
            report.warning(
                    "Hosts ask for more at once than their buffer memory holds. Host {} has the most of it, {}. {}",
                    most.get(0).path("address"),
                    size(heldBytes(most)),
                    waiters);
        }
    }

    private boolean lasts(JsonNode connection, String since) {
        return connection.hasNonNull(since) && !Facts.isWithin(MOMENT, connection.path(since), evidence);
    }

    /** The host that holds the most comes first. */
    private static List<List<JsonNode>> byHost(List<JsonNode> connections) {
        return connections.stream().collect(Collectors.groupingBy(each -> each.path("address"))).values().stream()
                .sorted(Comparator.comparingDouble(own -> -heldBytes(own)))
                .toList();
    }

    private static double heldBytes(List<JsonNode> connections) {
        return connections.stream()
                .mapToDouble(each -> number(each, "bufferBytes"))
                .sum();
    }

    private String named(List<JsonNode> connections) {
        return Facts.few(connections.stream()
                .map(each -> report.fill(
                        "{} on {} ({})", each.path("address"), each.path("virtualDisk"), text(each, "protocol"))));
    }
}
