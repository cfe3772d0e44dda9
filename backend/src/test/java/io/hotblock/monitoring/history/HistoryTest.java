package io.hotblock.monitoring.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class HistoryTest extends StorageFixture {
    private boolean showsHits(String path) {
        return get(path)
                .path("points")
                .valueStream()
                .anyMatch(point -> point.path("hitRatio").asDouble(0) > 0);
    }

    @Test
    void chartsAndHeatFollowHostsAndChartsOutlastARestart() throws IOException {
        virtualDisk("vd");
        startEvaluation();
        succeeded(setCache("vd", Map.of("ioType", "database", "disks", List.of(ssd("ssd", 64 * MIB)))));
        hostIo("vd", "write 3M 64k", "read 9M 64k", "read 9M 64k", "read 9M 64k");
        Awaitility.await()
                .until(() ->
                        get("/virtual-disks/vd/stats").path("populatingBytes").asLong() == 0);

        JsonNode regions = get("/virtual-disks/vd/heat-map").path("regions");
        assertThat(regions).hasSize(64);
        for (int i = 0; i < regions.size(); i++) {
            assertThat(regions.get(i).path("readIops").asDouble() > 0).isEqualTo(i == 9);
            assertThat(regions.get(i).path("writeIops").asDouble() > 0).isEqualTo(i == 3);
            assertThat(regions.get(i).path("cachedBytes").asLong()).isEqualTo(i == 9 ? 65_536 : 0);
        }
        Awaitility.await().until(() -> showsHits("/virtual-disks/vd/history?span=live"));
        assertThat(each(get("/activity"), "virtualDisk")).containsExactly("vd");
        refused(box.get("/history?span=year"), "invalid-request");
        refused(box.get("/virtual-disks/none/history"), "not-found");

        box.restart();
        for (String span : List.of("hour", "day", "week")) {
            assertThat(showsHits("/virtual-disks/vd/history?span=" + span)).isTrue();
            assertThat(showsHits("/history?span=" + span)).isTrue();
        }

        box.stop();
        Files.writeString(box.dataDir().resolve("history.gz"), "damaged");
        box.start();
        assertThat(showsHits("/history")).isFalse();
    }
}
