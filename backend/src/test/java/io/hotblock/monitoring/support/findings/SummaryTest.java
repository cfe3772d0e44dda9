package io.hotblock.monitoring.support.findings;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.monitoring.support.collect.Contents;
import io.hotblock.monitoring.support.collect.Evidence;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Each case changes one value in the made-up evidence of a healthy appliance. */
class SummaryTest {
    private static final Map<String, String> HEALTHY = Map.of(
            Contents.DISKS, """
                [{"id": "a", "path": "/dev/sda", "media": "hdd", "serial": "S1", "bay": "4", "state": "online", "usedBy": {"name": "p", "role": "pool"}},
                 {"id": "b", "path": "/dev/sdb", "media": "hdd", "state": "online", "usedBy": {"name": "p", "role": "pool"}}]""",
            Contents.ACTIVITY, """
                [{"disk": "a", "sinceOpened": {"requests": 100, "busyMicros": 500000}, "now": {"iops": 90, "busyShare": 0.4}},
                 {"disk": "b", "sinceOpened": {"requests": 100, "busyMicros": 500000}}]""",
            Contents.POOLS, """
                [{"name": "p", "state": "online", "rebuild": null, "scrub": {"progress": null}}]""",
            Contents.CACHES, """
                [{"virtualDisk": "v", "state": "online", "mode": "write-back", "activeMode": "write-back", "dirtyBytes": 1, "dirtyLimitBytes": 1024}]""",
            Contents.STATISTICS, """
                [{"virtualDisk": "v", "readRequests": 900, "writeRequests": 900, "writeLatency": {"totalMicros": 9e4}, "readBytes": 1e7, "readHitBytes": 9e6, "writeBytes": 1e7, "capacityBytes": 1024, "cachedBytes": 1000}]""",
            Contents.EXPORTS, """
                [{"virtualDisk": "v", "allow": ["10.0.0.0/8"], "durableWrites": ["iscsi", "nbd"]}]""",
            Contents.CONNECTIONS, """
                [{"virtualDisk": "v", "connections": [{"protocol": "nbd", "writtenBytes": 1e7}, {"protocol": "iscsi", "writtenBytes": 0}]}]""",
            Contents.SETTINGS, """
                {"dataBinds": ["0.0.0.0"]}""",
            Contents.MACHINE, """
                {"memoryKib": {"MemTotal": 1000, "MemAvailable": 500}, "pressurePercentLastMinute": {"cpu": 1}}""",
            Contents.SYSTEM, """
                {"ioPath": "io_uring"}""");

    static String summary(Map<String, JsonNode> files) {
        files.put(Contents.LOG, Facts.quoted(""));
        files.put(Contents.STORED, JsonMapper.shared().createObjectNode());
        files.put(Contents.DATA_FOLDER, JsonMapper.shared().createObjectNode().put("freeBytes", 1e9));
        Map<String, Evidence.Item> items = new HashMap<>();
        files.forEach((file, content) -> items.put(file, new Evidence.Item(content, List.of())));
        return Summary.of(new Evidence(Instant.EPOCH, items), UnaryOperator.identity(), false, null, Map.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            performance/statistics.json | /0/readHitBytes               | 2e6               | Only 20% of the reads of v hit its cache since the start. The cache is full at 1.0 KiB, so it is too small
            configuration/caches.json   | /0/dirtyBytes                 | 1000              | The cache of v is at its dirty limit of 1.0 KiB
            configuration/caches.json   | /0/activeMode                 | "write-through"   | runs write-through until it is repaired
            disks/activity.json         | /0/now/busyShare              | 0.99              | Disk /dev/sda (HDD, serial S1, bay 4, pool disk of p, id a) is saturated: 99% busy
            disks/activity.json         | /0/sinceOpened/busyMicros     | 3000000           | it takes 30.00 ms a request, and the disks beside it 5.00 ms
            disks/activity.json         | /0/sinceOpened/waitedMicros   | 20000000          | queued for it, and taken 200.00 ms
            disks/activity.json         | /0/sinceOpened/stalledMicros  | 9000000           | has answered nothing for 9 s
            configuration/pools.json    | /0/rebuild                    | {"progress": 0.5} | Pool p is rebuilding (50%)
            configuration/pools.json    | /0/scrub/progress             | 0.25              | Pool p is being scrubbed (25%)
            configuration/system.json   | /ioPath                       | "threads"         | not io_uring
            performance/statistics.json | /0/writeLatency/totalMicros   | 9e6               | take 10.00 ms on average. Writes over nbd are durable
            configuration/caches.json   | /0/dirtyBytes                 | null              | how much dirty data it holds is unknown
            configuration/settings.json | /dataBinds                    | ["127.0.0.1"]     | listens on loopback only
            machine/machine.json        | /memoryKib/MemAvailable       | 10                | short of memory
            machine/machine.json        | /pressurePercentLastMinute/cpu | 60               | tasks waited for it 60%
            """)
    void aFaultGivesItsFindingAndHealthNone(String file, String pointer, String value, String finding) {
        Map<String, JsonNode> files = new HashMap<>();
        HEALTHY.forEach((name, json) -> files.put(name, JsonMapper.shared().readTree(json)));
        assertThat(summary(files)).doesNotContain("PROBLEM", "WARNING", "NOTE");

        JsonPointer place = JsonPointer.compile(pointer);
        files.get(file)
                .at(place.head())
                .asObject()
                .set(place.last().getMatchingProperty(), JsonMapper.shared().readTree(value));

        assertThat(summary(files)).contains(finding);
    }
}
