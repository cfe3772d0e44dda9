package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

class RenamingTest extends StorageFixture {

    private static final Map<String, ?> EXPORT =
            Map.of("protocols", List.of("nbd", "iscsi"), "allow", List.of("127.0.0.1"));

    private Reply rename(String from, String to) {
        return box.patch("/virtual-disks/" + from, Map.of("name", to));
    }

    private List<String> addresses(String name) {
        JsonNode export = get("/virtual-disks/" + name + "/export");
        return List.of(text(export, "nbdUrl"), text(export, "iscsiUrl"));
    }

    @Test
    void hostsNoticeNothingAndTheirNamesStayTaken() throws IOException {
        startEvaluation();
        virtualDisk("vd");
        carve("quiet", "vd-pool", MIB).ok();
        String ssd = ssd("ssd", 64 * MIB);
        succeeded(setCache("vd", Map.of("disks", List.of(ssd))));
        box.put("/virtual-disks/vd/export", EXPORT).ok();
        List<String> before = addresses("vd");
        byte[] data = "name".repeat(1024).getBytes(StandardCharsets.US_ASCII);

        try (RawClient host = attach("vd")) {
            assertThat(host.write(0, data)).isZero();
            refused(rename("vd", "quiet"), "already-exists");
            refused(rename("vd", "no/good"), "invalid-request");
            assertThat(text(rename("vd", "db").ok(), "exportName")).isEqualTo("vd");
            assertThat(host.read(0, data.length)).isEqualTo(data);
            assertThat(each(get("/connections"), "virtualDisk")).containsExactly("db");
        }
        refused(box.get("/virtual-disks/vd"), "not-found");
        refused(carve("vd", "vd-pool", MIB), "already-exists");
        refused(rename("quiet", "vd"), "already-exists");
        assertThat(addresses("db")).isEqualTo(before);
        assertThat(text(get("/disks/" + ssd).path("usedBy"), "name")).isEqualTo("db");
        assertThat(box.get("/actuator/prometheus").text())
                .contains("hotblock_write_bytes_total{virtual_disk=\"db\"} 4096")
                .doesNotContain("virtual_disk=\"vd\"");
        succeeded(setCache("db", Map.of("disks", List.of(ssd), "ioType", "database")));

        // As after a kill between the label and the record.
        box.bean(JdbcClient.class)
                .sql("update virtual_disk set name = export_name")
                .update();
        box.restart();
        assertThat(each(get("/virtual-disks"), "name")).containsExactly("db", "quiet");

        rename("quiet", "still").ok();
        deleteDataFolder();
        box.start();
        adopt("quiet", hdd("other")).ok();
        refused(importPool("vd-pool"), "already-exists");
        box.delete("/virtual-disks/quiet").ok();
        succeeded(importPool("vd-pool"));
        assertThat(each(get("/virtual-disks"), "exportName")).containsExactly("vd", "quiet");
        assertThat(addresses("db")).isEqualTo(before);
        try (RawClient host = attach("vd")) {
            assertThat(host.read(0, data.length)).isEqualTo(data);
        }
        rename("db", "vd").ok();
        box.delete("/virtual-disks/still").ok();
        carve("quiet", "vd-pool", MIB).ok();
    }

    @Test
    void aBackupGivesAnAdoptedDiskItsFirstNameBack() throws IOException {
        startEvaluation();
        String id = text(adopt("vd", hdd("own")).ok(), "id");
        succeeded(setCache("vd", Map.of("disks", List.of(ssd("ssd", 64 * MIB)))));
        box.put("/virtual-disks/vd/export", EXPORT).ok();
        rename("vd", "db").ok();
        List<String> before = addresses("db");
        String backup = box.post("/backups").text();

        deleteDataFolder();
        box.start();
        succeeded(box.post(
                "/imports?wait=true", Map.of("adopted", id, "path", path("own").toString(), "confirm", true)));
        succeeded(box.post("/restores?wait=true", backup));
        assertThat(addresses("db")).isEqualTo(before);
    }
}
