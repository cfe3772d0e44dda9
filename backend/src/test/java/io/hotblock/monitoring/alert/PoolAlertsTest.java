package io.hotblock.monitoring.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

class PoolAlertsTest extends StorageFixture {

    private static final String POOL = "/pools/tank";

    private JsonNode scrub() {
        return succeeded(box.post(POOL + "/scrubs?wait=true"));
    }

    @Test
    void rotIsHealedAndHeldAgainstItsDiskUntilAScrubFindsNoMore() throws IOException {
        List<String> disks = List.of(register(file("left", 64 * MIB), "hdd"), register(file("right", 64 * MIB), "hdd"));
        box.post("/pools", Map.of("name", "tank", "raid", "raid1", "disks", disks))
                .ok();
        carve("vd", "tank", 8 * MIB).ok();
        hostIo("vd", "write -P 65 1M 4k");
        box.stop();
        rot("left", 'A');
        box.start();

        assertThat(scrub().path("repairedBytes").asLong()).isEqualTo(4096);
        assertThat(get("/alerts")
                        .valueStream()
                        .filter(alert -> text(alert, "kind").equals("disk-checksum-errors")))
                .singleElement()
                .satisfies(alert -> assertThat(text(alert, "message"))
                        .contains("\"tank\"", path("left").toString()));
        hostIo("vd", "read -P 65 1M 4k");

        box.restart();
        assertThat(each(get(POOL).path("members"), "checksumErrors")).containsExactly("1", "0");
        await().untilAsserted(() -> assertThat(box.get("/actuator/prometheus").text())
                .contains("hotblock_pool_checksum_errors{pool=\"tank\"} 1.0"));
        awaitAlerts("warning disk-checksum-errors");
        scrub();
        awaitAlerts();
        assertThat(each(get(POOL).path("members"), "checksumErrors")).containsExactly("1", "0");
    }

    @Test
    void raid0IsScrubbedAndNamesItsDamageUntilThatIsWritten() throws IOException {
        pool("tank", register(file("only", 64 * MIB), "hdd")).ok();
        assertThat(get(POOL).path("scrubEveryDays").asInt()).isEqualTo(30);
        carve("vd", "tank", 8 * MIB).ok();
        hostIo("vd", "write -P 65 1M 4k");
        box.stop();
        rot("only", 'A');
        box.start();

        assertThat(scrub().path("lostBytes").asLong()).isEqualTo(4096);
        assertThat(get("/alerts").toString()).contains("scrub-lost-data", "offset 1048576");
        hostIo("vd", "write -P 66 1M 4k", "read -P 66 1M 4k");
        await().until(() -> get(POOL).path("damage").isEmpty());
    }

    @Test
    void thinDisksThatFillAPoolAreForetoldAndWarnedOf() {
        pool("tank", register(file("hdd", 128 * MIB), "hdd")).ok();
        long capacityMib = get(POOL).path("capacityBytes").asLong() / MIB;
        thin("vd", "tank", GIB).ok();
        assertThat(get(POOL).path("overcommitted").asBoolean()).isTrue();
        await().until(() -> box.bean(JdbcClient.class)
                        .sql("select count(*) from pool_growth")
                        .query(Long.class)
                        .single()
                > 0);

        hostIo("vd", "write 0 20M");
        box.restart();
        box.advanceClock(Duration.ofDays(1));
        long days = await().until(() -> get(POOL).path("daysUntilFull").asLong(0), known -> known > 0);
        assertThat(days).isBetween((capacityMib - 20) / 20, (capacityMib - 20) / 20 + 2);
        awaitAlerts("warning pool-full-soon");

        hostIo("vd", "write 0 " + capacityMib * 85 / 100 + "M");
        awaitAlerts("warning pool-full-soon", "warning pool-filling");
        hostIo("vd", "write 0 " + capacityMib * 97 / 100 + "M");
        awaitAlerts("warning pool-full-soon", "critical pool-filling");
        succeeded(box.post(
                POOL + "/groups?wait=true",
                Map.of("raid", "raid0", "disks", List.of(register(file("more", 2 * GIB), "hdd")))));
        awaitAlerts();
        assertThat(get(POOL).path("daysUntilFull").isNull()).isTrue();
    }
}
