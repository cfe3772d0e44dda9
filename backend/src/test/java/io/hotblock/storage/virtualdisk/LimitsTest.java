package io.hotblock.storage.virtualdisk;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.hosts.nbd.RawClient;
import io.hotblock.monitoring.metrics.MetricLint;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LimitsTest extends StorageFixture {
    private Reply limit(String name, Map<String, ?> limits) {
        return box.patch("/virtual-disks/" + name, Map.of("limits", limits));
    }

    private long limitOf(String name, String field) {
        return get("/virtual-disks/" + name).path("limits").path(field).asLong(0);
    }

    @Test
    void delayHostsAndComeBackFromTheLabelsAndFromABackup() throws IOException {
        virtualDisk("vd");
        adopt("own", hdd("own")).ok();
        for (var bad : List.of(Map.of("iops", 0), Map.of("bytesPerSecond", -1), Map.of("burst", 1))) {
            refused(limit("vd", bad), "invalid-request");
        }
        String tag = text(get("/virtual-disks/vd"), "etag");
        assertThat(text(limit("vd", Map.of("iops", 100, "bytesPerSecond", GIB)).ok(), "etag"))
                .isNotEqualTo(tag);
        limit("own", Map.of("bytesPerSecond", MIB)).ok();
        box.patch("/virtual-disks/vd", Map.of("thin", true)).ok();

        box.put("/virtual-disks/vd/export", Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1")))
                .ok();
        try (RawClient host = attach("vd")) {
            for (int cookie = 0; cookie < 64; cookie++) {
                host.request(RawClient.TRIM, 0, cookie, cookie * 4096L, 4096);
            }
            host.send();
            for (int reply = 0; reply < 64; reply++) {
                assertThat(host.simpleReply().error()).isZero();
            }
        }
        JsonNode bottleneck = get("/bottlenecks").path(0);
        assertThat(text(bottleneck, "kind")).isEqualTo("limits");
        assertThat(each(bottleneck.path("virtualDisks"), "virtualDisk")).containsExactly("vd");
        assertThat(get("/virtual-disks/vd/stats").path("limitWaitMicros").asLong())
                .isPositive();
        String scrape = box.get("/actuator/prometheus").text();
        MetricLint.assertClean(scrape);
        assertThat(scrape)
                .contains(
                        "hotblock_limit_requests_per_second{virtual_disk=\"vd\"} 100",
                        "hotblock_bottleneck_waiting_requests{kind=\"limits\"");
        assertThat(get("/audit").toString()).contains("bytesPerSecond");

        String backup = box.post("/backups").text();
        deleteDataFolder();
        box.start();
        succeeded(importPool("vd-pool"));
        assertThat(limitOf("vd", "iops")).isEqualTo(100);
        adopt("own", register(path("own"), "hdd")).ok();
        succeeded(box.post("/restores?wait=true", backup));
        assertThat(limitOf("own", "bytesPerSecond")).isEqualTo(MIB);

        limit("vd", Map.of("iops", 5)).ok();
        assertThat(limitOf("vd", "bytesPerSecond")).isZero();
        limit("vd", Map.of()).ok();
        assertThat(limitOf("vd", "iops")).isZero();
    }
}
