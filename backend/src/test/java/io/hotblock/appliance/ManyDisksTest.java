package io.hotblock.appliance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Enough virtual disks that the engine sweeps them, the watchers rest, and they open in several waves. */
class ManyDisksTest extends StorageFixture {
    private static final List<String> NAMES =
            IntStream.range(0, 110).mapToObj("vm%03d"::formatted).toList();

    @Test
    void theyAreListedWatchedAndOpenedAgain() throws IOException {
        Path disk = file("hdd", 256 * MIB);
        pool("tank", register(disk, "hdd")).ok();
        NAMES.forEach(name -> thin(name, "tank", MIB).ok());
        for (String name : List.of("vm007", "vm109")) {
            box.put(
                            "/virtual-disks/" + name + "/export",
                            Map.of("protocols", List.of("nbd"), "allow", List.of("127.0.0.1")))
                    .ok();
        }
        listsPageAndSearch();
        anUnchangedStatusIsKept();
        aRequestShowsInChartsAndMeters();

        box.stop();
        Files.move(disk, folder.resolve("away"));
        box.start();
        await().untilAsserted(() -> assertThat(offlineAlerts()).containsExactly("110 virtual disks"));
        Files.move(folder.resolve("away"), disk);
        await().untilAsserted(
                        () -> assertThat(each(get("/virtual-disks"), "state")).containsOnly("online"));
        await().untilAsserted(() -> assertThat(offlineAlerts()).isEmpty());
        hostIo("vm109", "read -P 7 0 4k");
    }

    private void listsPageAndSearch() {
        assertThat(each(get("/virtual-disks"), "name")).isEqualTo(NAMES);
        List<String> paged = new ArrayList<>();
        for (Optional<String> next = Optional.of("/virtual-disks?limit=4&search=VM+01"); next.isPresent(); ) {
            Reply page = box.get(next.get());
            assertThat(page.ok().size()).isBetween(1, 4);
            assertThat(page.headers().firstValue("X-Total-Count")).hasValue("12");
            paged.addAll(each(page.json(), "name"));
            next = page.headers().firstValue("Link").map(link -> link.replaceAll("^</api/v1|>.*", ""));
        }
        assertThat(paged)
                .isEqualTo(NAMES.stream().filter(name -> name.contains("01")).toList());
        assertThat(each(get("/exports?after=vm007"), "virtualDisk")).containsExactly("vm109");
        assertThat(box.get("/virtual-disks?limit=0").status()).isEqualTo(400);
    }

    private void anUnchangedStatusIsKept() {
        LoopPlacement placement = box.bean(LoopPlacement.class);
        await().untilAsserted(() -> assertThat(placement.thoroughState().virtualDisks())
                .hasSize(NAMES.size())
                .isSameAs(placement.thoroughState().virtualDisks()));
        EngineState before = placement.state();
        assertThat(box.patch("/virtual-disks/vm050", Map.of("sizeBytes", 2 * MIB))
                        .ok()
                        .path("sizeBytes")
                        .asLong())
                .isEqualTo(2 * MIB);
        assertThat(placement.state().revision()).isGreaterThan(before.revision());
        assertThat(get("/pools/tank").path("provisionedBytes").asLong()).isEqualTo(111 * MIB);
    }

    private void aRequestShowsInChartsAndMeters() {
        hostIo("vm109", "write -P 7 0 4k");
        await().until(() -> points("vm109").stream()
                .anyMatch(point -> point.path("writeIops").asDouble() > 0));
        int idlePoints = points("vm000").size();
        await().until(() -> points("vm000").size() > idlePoints);
        assertThat(each(get("/activity?search=vm10&limit=2"), "virtualDisk")).containsExactly("vm100", "vm101");

        List<String> lines = box.get("/actuator/prometheus").text().lines().toList();
        assertThat(lines)
                .filteredOn(line -> line.startsWith("hotblock_write_bytes_total{"))
                .hasSize(NAMES.size());
        assertThat(lines)
                .filteredOn(line -> line.startsWith("hotblock_write_latency_seconds_count{"))
                .hasSize(100)
                .contains("hotblock_write_latency_seconds_count{virtual_disk=\"vm109\"} 1");
    }

    private List<JsonNode> points(String name) {
        return get("/virtual-disks/" + name + "/history?span=live")
                .path("points")
                .valueStream()
                .toList();
    }

    private List<String> offlineAlerts() {
        return get("/alerts")
                .valueStream()
                .filter(alert -> text(alert, "kind").equals("virtual-disk-offline"))
                .map(alert -> text(alert.path("subject"), "name"))
                .toList();
    }
}
