package io.hotblock.monitoring.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.monitoring.metrics.MetricLint;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** One appliance's bad day, with the real engine. */
class AlertsTest extends StorageFixture {
    private static final Path MONITORING = Path.of("../src/monitoring");

    @Test
    void troubleIsRaisedOnceOutlastsTheStoreAndARestartAndClears() throws IOException {
        try (var receiver = new Receiver()) {
            box.put("/alert-channels/chat", Map.of("webhook", Map.of("url", receiver.url("/hook"))))
                    .ok();
            startEvaluation();
            String left = register(file("left", 64 * MIB), "hdd");
            String right = register(file("right", 64 * MIB), "hdd");
            box.post("/pools", Map.of("name", "tank", "raid", "raid1", "disks", List.of(left, right)))
                    .ok();
            carve("vd", "tank", 16 * MIB).ok();
            succeeded(setCache("vd", Map.of("disks", List.of(ssd("ssd", 32 * MIB)), "ioType", "file-system")));
            hostIo("vd", "write -P 7 0 4M");
            succeeded(box.post(cacheOf("vd") + "/warm?wait=true", Map.of("lengthBytes", 4 * MIB)));
            assertThat(get("/alerts")).isEmpty();

            sql("alter table alert rename to away");
            spoilCachedData("ssd", (byte) 7);
            file("right", 0);
            Files.delete(path("right"));
            hostIo("vd", "read -P 7 0 4M");
            box.advanceClock(Duration.ofDays(61));
            List<String> kinds = List.of("disk-missing", "pool-degraded", "checksum-errors", "license-expiring");
            awaitActive(kinds);
            await().until(() -> receiver.heard()
                    .containsAll(kinds.stream().map(kind -> "raised " + kind).toList()));
            JsonNode missing = get("/alerts")
                    .valueStream()
                    .filter(alert -> text(alert, "kind").equals("disk-missing"))
                    .findAny()
                    .orElseThrow();
            assertThat(missing.at("/subject/id").asString()).isEqualTo(right);
            assertThat(text(missing, "message")).contains(path("right").toString(), "tank");
            assertThat(text(missing, "remedy")).contains("Replace it");
            checkMetrics();

            sql("alter table away rename to alert");
            List<String> ids = each(get("/alerts"), "id");
            await().until(() ->
                    get("/alert-channels/chat").at("/delivery/waiting").asInt() == 0);
            box.stop();
            receiver.calls.clear();
            receiver.status = 503;
            box.start();
            assertThat(each(get("/alerts"), "id")).isEqualTo(ids);

            String spare = register(file("spare", 64 * MIB), "hdd");
            String next = register(file("next", 128 * MIB), "hdd");
            box.patch("/pools/tank", Map.of("spares", List.of(spare, next))).ok();
            awaitState("/pools/tank", "online");
            await().until(() -> isFree(right));
            box.delete("/disks/" + right).ok();
            awaitActive(List.of("checksum-errors", "license-expiring", "alert-channel-failing"));
            assertThat(each(get("/audit?search=take+a+spare"), "summary"))
                    .containsExactly("%s replaces %s in pool \"tank\".".formatted(path("spare"), path("right")));

            await().until(() ->
                    get("/alert-channels/chat").at("/delivery/waiting").asInt() == 2);
            box.stop();
            receiver.status = 204;
            box.start();
            await().untilAsserted(() -> assertThat(receiver.heard())
                    .containsExactlyInAnyOrder("cleared disk-missing", "cleared pool-degraded"));
            assertThat(allPages("/alerts?history=true&limit=3"))
                    .containsAll(ids)
                    .doesNotHaveDuplicates();
        }
    }

    /** Time passes faster here, since an alert needs some to be raised or to clear. */
    private void awaitActive(List<String> kinds) {
        await().untilAsserted(() -> {
            box.advanceClock(Duration.ofMillis(500));
            assertThat(each(get("/alerts"), "kind")).containsExactlyInAnyOrderElementsOf(kinds);
        });
    }

    private void sql(String statement) {
        box.bean(JdbcClient.class).sql(statement).update();
    }

    private void spoilCachedData(String name, byte pattern) throws IOException {
        byte[] content = Files.readAllBytes(path(name));
        int run = 0;
        int at = 0;
        while (run < 4096) {
            run = content[at++] == pattern ? run + 1 : 0;
        }
        try (var ssd = new RandomAccessFile(path(name).toFile(), "rwd")) {
            ssd.seek(at - 100);
            ssd.write(0);
        }
    }

    private List<String> allPages(String first) {
        List<String> ids = new ArrayList<>();
        for (String page = first; page != null; ) {
            var reply = box.get(page);
            ids.addAll(each(reply.ok(), "id"));
            page = reply.headers()
                    .firstValue("Link")
                    .map(link -> link.replaceFirst("</api/v1(.*)>.*", "$1"))
                    .orElse(null);
        }
        return ids;
    }

    private void checkMetrics() throws IOException {
        String scrape = box.get("/actuator/prometheus").text();
        assertThat(scrape)
                .contains("hotblock_alerts{kind=\"pool-degraded\",severity=\"critical\"} 1")
                .containsPattern("hotblock_disk_online\\{disk=\"[^\"]*/right\".*} 0")
                .containsPattern("hotblock_disk_requests_total\\{disk=\"[^\"]*/left\".*} [1-9]")
                .containsPattern("hotblock_read_latency_seconds_bucket\\{virtual_disk=\"vd\",le=\"\\+Inf\"} [1-9]");
        MetricLint.assertClean(scrape);
        List<String> exposed = names(scrape.replaceAll("(?m)^#.*", ""));
        for (String file : List.of("grafana-dashboard.json", "prometheus-rules.yml")) {
            assertThat(names(Files.readString(MONITORING.resolve(file))))
                    .as(file)
                    .isNotEmpty()
                    .isSubsetOf(exposed);
        }
    }

    private static List<String> names(String text) {
        return Pattern.compile("hotblock_\\w+")
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }
}
