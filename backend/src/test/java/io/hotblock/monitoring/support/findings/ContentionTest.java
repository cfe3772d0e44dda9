package io.hotblock.monitoring.support.findings;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.monitoring.support.collect.Contents;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;

/** Made-up evidence of virtual disks that share a saturated SSD, and whose past looks slow. */
class ContentionTest {
    private final Map<String, JsonNode> files = new HashMap<>();

    private void add(String file, String row, Object... values) {
        var rows = (ArrayNode)
                files.computeIfAbsent(file, unused -> JsonMapper.shared().createArrayNode());
        rows.add(JsonMapper.shared().readTree(row.replace('\'', '"').formatted(values)));
    }

    @BeforeEach
    void describeTheAppliance() {
        add(Contents.DISKS, "{'id': 's', 'path': '/dev/ssd', 'media': 'ssd', 'state': 'online'}");
        add(Contents.ACTIVITY, "{'disk': 's', 'now': {'iops': 900, 'busyShare': 1}}");
        for (String name : List.of("idle", "db", "etl", "etl2")) {
            add(Contents.VIRTUAL_DISKS, "{'name': '%s', 'state': 'online', 'cache': {'disks': ['s']}}", name);
            add(Contents.EXPORTS, "{'virtualDisk': '%s', 'allow': ['::/0'], 'durableWrites': ['iscsi']}", name);
            add(Contents.SESSIONS, "{'virtualDisk': '%s', 'kind': 'connected', 'protocol': 'iscsi'}", name);
            add(
                    Contents.STATISTICS,
                    "{'virtualDisk': '%s', 'writeRequests': 500, 'writeBytes': 2e6, 'writeLatency': {'totalMicros': 9e7}}",
                    name);
        }
    }

    /** {@code hosts} are pairs of an address and its requests a second. */
    private void traffic(String name, int inFlight, String tier, Object... hosts) {
        var list = new StringBuilder();
        for (int at = 0; at < hosts.length; at += 2) {
            list.append(at == 0 ? "" : ",")
                    .append("{'address': '%s', 'protocols': 'nbd', 'iops': %s}".formatted(hosts[at], hosts[at + 1]));
        }
        add(
                Contents.TRAFFIC,
                "{'virtualDisk': '%s', 'iops': 9, 'meanInFlight': %d, 'latencyMicros': 7e4, '%sBytesPerSecond': 1e6, 'hosts': ["
                        + list + "]}",
                name,
                inFlight,
                tier);
    }

    private List<String> findings() {
        return SummaryTest.summary(files)
                .lines()
                .filter(line -> line.matches("(PROBLEM|WARNING) .*"))
                .toList();
    }

    @Test
    void theNoisyHostComesFirstAndItsVictimsSymptomsNotAtAll() {
        traffic("db", 1, "ssd", "10.0.0.2", 14);
        traffic("etl", 50, "ssd", "10.0.0.9", 400);
        traffic("etl2", 49, "ssd", "10.0.0.9", 400);
        assertThat(findings())
                .satisfiesExactly(
                        cause -> assertThat(cause)
                                .contains("Host 10.0.0.9 (nbd on etl, etl2; 99% of the requests", "keeps disk /dev/ssd")
                                .contains("host 10.0.0.2 on db waits 70.00 ms"),
                        disk -> assertThat(disk).contains("/dev/ssd", "is saturated"));
        assertThat(SummaryTest.summary(files))
                .containsSubsequence("If it is slow", "If it is offline")
                .doesNotContain("iscsi");
    }

    @Test
    void theEnginesQueuesNameWhoIsCrowdingWhomAndWhoWaitsForALimit() {
        String party = "{'virtualDisk': '%s', 'share': %s, 'waiting': %d, 'waitMicros': 4000, 'crowding': %s}";
        String bottleneck = "{'kind': '%s', 'name': 'fast', 'virtualDisks': [" + party + ", " + party + "]}";
        add(Contents.BOTTLENECKS, bottleneck, "shared-cache", "etl", 0.6, 90, true, "db", 0.4, 1, false);
        add(Contents.BOTTLENECKS, bottleneck, "limits", "etl2", null, 8, false, "idle", null, 1, false);
        assertThat(findings().get(0))
                .contains("On shared cache fast, etl (60% of the service; 90 requests waiting", "is crowding db (40%");
        assertThat(findings().get(1)).contains("own limits: etl2 (8 requests waiting, 4.00 ms each), idle");
    }

    @Test
    void hostsOfOneVirtualDiskAreToldApart() {
        traffic("db", 100, "ssd", "10.0.0.2", 10, "10.0.0.9", 990);
        assertThat(findings().get(0)).contains("Host 10.0.0.9 (nbd on db", "host 10.0.0.2 on db waits");
    }

    @Test
    void nobodyIsBlamedForAnEvenLoadOrForADiskThatTheyDoNotUse() {
        traffic("db", 8, "ssd", "10.0.0.2", 400);
        traffic("etl", 9, "ssd", "10.0.0.3", 400);
        traffic("etl2", 200, "backing", "10.0.0.9", 400);
        assertThat(findings().get(0)).contains("no one of them is the cause").doesNotContain("10.0.0.9");
    }

    @Test
    void aHostThatReadsNoRepliesIsNamedWithThoseThatItHoldsUp() {
        String connection = "{'connections': [{'virtualDisk': '%s', 'address': '%s', 'protocol': 'nbd',"
                + " 'bufferBytes': %d, '%sSince': '1969-12-31T23:59:00Z'}]}";
        add(Contents.CONNECTIONS, connection, "db", "10.0.0.2", 0, "waiting");
        add(Contents.CONNECTIONS, connection, "etl", "10.0.0.9", 96 << 20, "stalled");
        assertThat(findings().get(0))
                .contains("Host 10.0.0.9 has stopped reading", "96.0 MiB", "Waiting for memory: 10.0.0.2 on db");
    }
}
