package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.monitoring.metrics.MetricLint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

class DiskHealthTest extends HealthFixture {
    private JsonNode read(String id, String report) throws IOException {
        Files.writeString(folder.resolve("report"), report);
        return succeeded(box.post("/disks/" + id + "/health/readings?wait=true"));
    }

    private List<String> storedReadings() {
        return box.bean(JdbcClient.class)
                .sql("select body from disk_note where kind = 'reading'")
                .query(String.class)
                .list();
    }

    private List<String> concerns(JsonNode health) {
        return health.path("concerns").findValuesAsString("kind");
    }

    @Test
    void aPartitionIsAskedThroughItsDriveAndFoundByItsBay() throws Exception {
        Path partition = device("made-up/made-up1");
        sysfs("devices/made-up/made-up1/partition", "1");
        sysfs("devices/made-up/size", "1953125000");
        sysfs("devices/made-up/device/serial", "NVME-1");
        sysfs("devices/made-up/queue/write_cache", "write back");
        Files.writeString(folder.resolve("report"), Reports.of("nvme"));
        String id = register(partition, "ssd");
        String disk = "/disks/" + id;
        await().until(() -> get(disk + "/health").path("status").asString().equals("good"));
        assertThat(Files.readString(folder.resolve("asked")))
                .contains("--nocheck=standby")
                .endsWith(" /dev/made-up\n");
        assertThat(get(disk + "/health").at("/smart/writeCache").asBoolean()).isTrue();
        assertThat(get(disk + "/health").at("/endurance/driveWritesPerDay").asDouble())
                .isEqualTo(0.512);
        List<String> stored = storedReadings();
        JsonNode later = read(id, Reports.of("nvme", "hours\": 2400", "hours\": 2401"));
        assertThat(later.at("/smart/powerOnHours").asLong()).isEqualTo(2401);
        assertThat(storedReadings()).as("no news, no write").hasSize(1).isEqualTo(stored);

        assertThat(box.put(disk + "/locate-light", Map.of("on", true)).code()).isEqualTo("no-locate-light");

        sysfs("class/enclosure/0:0:9:0/id", "0x5000");
        sysfs("class/enclosure/0:0:9:0/2/slot", "3");
        Path light = sysfs("class/enclosure/0:0:9:0/2/locate", "0");
        link("devices/made-up/device/enclosure_device:2", "class/enclosure/0:0:9:0/2");
        await().until(() -> get(disk).path("bay").asString("").equals("Slot 3 of enclosure 0x5000"));

        JsonNode ill = read(id, Reports.of("nvme", "warning\": 0", "warning\": 6", "used\": 10", "used\": 95"));
        assertThat(ill.path("status").asString()).isEqualTo("failing");
        assertThat(storedReadings()).isNotEqualTo(stored);
        assertThat(concerns(ill)).containsExactly("disk-failing", "disk-hot", "disk-worn");
        await().untilAsserted(() -> {
            assertThat(box.get("/alerts").text()).contains("disk-failing", "disk-hot", "disk-worn", "NVME-1", "Slot 3");
            assertThat(box.get("/actuator/prometheus").text())
                    .containsPattern("hotblock_disk_wear_percent\\{.*" + id + ".*} 95");
        });
        MetricLint.assertClean(box.get("/actuator/prometheus").text());
        JsonNode asleep = read(id, "{\"smartctl\": {\"exit_status\": 3}}");
        assertThat(asleep.path("reason").asString()).contains("asleep");
        assertThat(concerns(asleep)).containsExactly("disk-failing", "disk-worn");

        // The drive dies, and its enclosure gets another address at the next boot.
        box.stop();
        Files.move(folder.resolve("sys/devices/made-up"), folder.resolve("gone"));
        Files.move(light.getParent().getParent(), folder.resolve("sys/class/enclosure/4:0:1:0"));
        box.start();
        assertThat(get(disk).path("state").asString()).isEqualTo("missing");
        assertThat(get(disk).path("bay").asString()).isEqualTo("Slot 3 of enclosure 0x5000");
        assertThat(concerns(get(disk + "/health"))).contains("disk-failing");
        assertThat(box.put(disk + "/locate-light", Map.of("on", true))
                        .ok()
                        .path("on")
                        .asBoolean())
                .isTrue();
        assertThat(folder.resolve("sys/class/enclosure/4:0:1:0/2/locate")).hasContent("1");

        Path successor = device("successor");
        link("devices/successor/device/enclosure_device:2", "class/enclosure/4:0:1:0/2");
        register(successor, "ssd");
        assertThat(get(disk).path("bay").isNull()).isTrue();
    }

    @Test
    void thePreviewWarnsByStatedRatingsAndTheEnginesPairs() throws IOException {
        pool("tank", register(file("hdd", 64 * MIB), "hdd")).ok();
        box.post("/virtual-disks", Map.of("name", "vd", "pool", "tank", "sizeBytes", 32 * MIB))
                .ok();
        String a = register(file("a", 32 * MIB), "ssd");
        String b = register(file("b", 64 * MIB), "ssd");
        String c = register(file("c", 32 * MIB), "ssd");
        String d = register(file("d", 64 * MIB), "ssd");
        JsonNode unrated = get("/disks/" + a + "/health");
        assertThat(unrated.path("status").asString()).isEqualTo("unknown");
        assertThat(unrated.path("reason").asString()).isEqualTo("A file has no SMART.");
        for (var faulty : List.of("{}", "{\"driveWritesPerDay\": 0}", "{\"terabytesWritten\": 1, \"years\": 3}")) {
            assertThat(box.put("/disks/" + a + "/rating", faulty).code()).isEqualTo("invalid-request");
        }
        box.put("/disks/" + a + "/rating", Map.of("driveWritesPerDay", 1, "years", 3))
                .ok();
        box.put("/disks/" + c + "/rating", Map.of("driveWritesPerDay", 0.6)).ok();

        var request = Map.of("disks", List.of(a, b, c, d), "mirror", true);
        JsonNode preview =
                box.post("/virtual-disks/vd/ssd-cache/preview", request).ok();
        assertThat(preview.path("warnings").findValuesAsString("code"))
                .startsWith("low-endurance", "low-endurance", "mirror-wears-together");
        assertThat(box.delete("/disks/" + c + "/rating").status()).isEqualTo(204);
        assertThat(get("/ssd-warnings?mirror=true&disks=" + a + "," + c).findValuesAsString("code"))
                .containsExactly("low-endurance");
    }

    @Test
    void aScanReadsEveryByteOfADiskInUse() throws IOException {
        long sizeBytes = 40 * MIB + 4096;
        String id = register(file("member", sizeBytes), "hdd");
        pool("scanned", id).ok();
        JsonNode summary = succeeded(box.post("/disks/" + id + "/surface-scans?wait=true"));
        assertThat(summary.path("readBytes").asLong()).isEqualTo(sizeBytes);
        assertThat(summary.path("complete").asBoolean()).isTrue();
        assertThat(get("/disks/" + id + "/tests").at("/surfaceScan/segments"))
                .hasSize(200)
                .allMatch(segment -> segment.path("bytesPerSecond").asDouble() > 0);
    }

    @Test
    void aScanCanBeCancelled() throws IOException {
        Path vast = file("vast", 1L << 42);
        String disk = "/disks/" + register(vast, "hdd");
        String job =
                "/jobs/" + box.post(disk + "/surface-scans").ok().path("id").asString();
        assertThat(box.post(disk + "/surface-scans", Map.of("quick", true)).code())
                .isEqualTo("busy");
        assertThat(box.post(disk + "/qualifications", Map.of("confirm", vast.toString()))
                        .code())
                .isEqualTo("busy");
        box.post(job + "/cancellation").ok();
        assertThat(get(job + "?wait=true").path("state").asString()).isEqualTo("cancelled");
        assertThat(get(disk + "/tests").path("surfaceScan").isNull()).isTrue();
    }
}
