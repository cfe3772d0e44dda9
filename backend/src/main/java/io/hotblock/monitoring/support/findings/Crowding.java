package io.hotblock.monitoring.support.findings;

import static io.hotblock.monitoring.support.findings.Facts.flag;
import static io.hotblock.monitoring.support.findings.Facts.millis;
import static io.hotblock.monitoring.support.findings.Facts.number;
import static io.hotblock.monitoring.support.findings.Facts.percent;
import static io.hotblock.monitoring.support.findings.Facts.text;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Which virtual disk is crowding which in the engine's own queues, and who waits for a limit. */
record Crowding(Evidence evidence, Report report) {

    void find() {
        for (JsonNode bottleneck : evidence.rows(Contents.BOTTLENECKS)) {
            List<JsonNode> all = bottleneck.path("virtualDisks").valueStream().toList();
            if (text(bottleneck, "kind").equals("limits")) {
                report.warning("Held to their own limits: {}.", describe(all.stream()));
            } else if (all.stream().anyMatch(party -> flag(party, "crowding"))) {
                report.problem(
                        "On {}, {} is crowding {}. Each gets up to an even share. To leave the others more, set a limit.",
                        place(bottleneck),
                        describe(all.stream().filter(party -> flag(party, "crowding"))),
                        describe(all.stream().filter(party -> !flag(party, "crowding"))));
            } else {
                report.warning("On {}, all wait alike: {}.", place(bottleneck), describe(all.stream()));
            }
        }
    }

    private String place(JsonNode bottleneck) {
        return report.fill("{} {}", text(bottleneck, "kind").replace('-', ' '), bottleneck.path("name"));
    }

    private String describe(Stream<JsonNode> parties) {
        return Facts.few(parties.map(party -> report.fill(
                "{} ({}{} requests waiting, {} each)",
                party.path("virtualDisk"),
                party.hasNonNull("share") ? percent(number(party, "share")) + " of the service; " : "",
                Math.round(number(party, "waiting")),
                millis(number(party, "waitMicros")))));
    }
}
