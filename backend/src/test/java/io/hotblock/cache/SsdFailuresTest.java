package io.hotblock.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.export.nbd.RawClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

class SsdFailuresTest extends WriteBackFixture {
    private static final int NBD_OPT_GO = 7;
    private static final String ACCEPTANCE = CACHE + "/loss/acceptance?wait=true";

    private String first;

    @BeforeEach
    void makeVirtualDisk() {
        virtualDisk("vd");
        first = ssd("first", 128 * MIB);
    }

    private void restartWithout(String name) throws IOException {
        box.stop();
        pull(name);
        box.start();
    }

    @Test
    void aMirrorOutlivesEitherSide() throws IOException {
        String second = ssd("second", 128 * MIB);
        succeeded(setCache("vd", writeBack(first, second)));
        writeDirty(1);
        restartWithout("first");
        assertThat(text(get(CACHE), "state")).isEqualTo("degraded");
        assertThat(text(get(CACHE), "error")).contains("first was missing");
        assertThat(text(get(CACHE), "activeMode")).isEqualTo("write-through");
        hostIo("vd", "read -P 1 0 4M", "write -P 2 0 4M");

        putBack("first");
        awaitCache("activeMode", "write-back");
        await().until(() -> get("/jobs").get(0), job -> text(job, "state").equals("succeeded"));
        assertThat(text(get("/jobs").get(0), "kind")).isEqualTo("rejoin-ssds");
        hostIo("vd", "read -P 2 0 4M");

        writeDirty(3);
        restartWithout("second");
        hostIo("vd", "read -P 3 0 4M");
        box.advanceClock(Duration.ofDays(91));
        String spare = ssd("spare", 256 * MIB);
        JsonNode repaired = succeeded(box.patch(CACHE + "?wait=true", Map.of("disks", List.of(first, spare))));
        assertThat(text(repaired, "activeMode")).isEqualTo("write-back");
        refused(box.patch(CACHE, Map.of("mirror", false, "acceptUnprotected", true)), "license-required");

        writeDirty(4);
        file("first", 0);
        succeeded(box.delete(CACHE + "?wait=true"));
        hostIo("vd", "read -P 4 0 4M");
        assertThat(List.of(first, second, spare)).allMatch(this::isFree);
    }

    @Test
    void dirtyDataOutOfReachKeepsHostsOutUntilItReturnsOrIsGivenUp() throws IOException {
        hostIo("vd", "write -P 1 0 4M");
        succeeded(setCache("vd", writeBack(first)));
        writeDirty(2);
        restartWithout("first");
        assertThat(text(get(DISK), "state")).isEqualTo("offline");
        assertThat(get(DISK).path("cache").path("hasLoss").asBoolean()).isTrue();
        assertThat(get(CACHE).path("failedDisks").get(0).asString()).isEqualTo(first);
        try (RawClient host = greet().info(NBD_OPT_GO, "vd")) {
            assertThat(host.optionReply().type()).isNegative();
        }
        refused(box.delete("/disks/" + first), "disk-in-use");
        refused(box.delete(CACHE), "dirty-data-unreachable");
        refused(setCache("vd", writeBack(ssd("spare", 64 * MIB))), "dirty-data-unreachable");

        putBack("first");
        awaitState(DISK, "online");
        hostIo("vd", "read -P 2 0 4M");

        restartWithout("first");
        JsonNode loss = get(CACHE + "/loss");
        assertThat(loss.path("exact").asBoolean()).isFalse();
        assertThat(loss.path("totalBytes").asLong()).isBetween(2 * MIB, 64 * MIB);
        refused(box.post(ACCEPTANCE, Map.of("confirm", "yes")), "invalid-request");
        assertThat(succeeded(box.post(ACCEPTANCE, Map.of("confirm", "vd")))).isEqualTo(loss);
        assertThat(text(get(DISK), "state")).isEqualTo("online");
        hostIo("vd", "read -P 1 3M 1M", "write -P 3 0 4M");

        putBack("first");
        awaitCache("state", "online");
        hostIo("vd", "read -P 3 0 4M");
    }

    @Test
    void neitherLessMemoryNorLostClaimsCostDirtyData() {
        long memoryBytes =
                succeeded(setCache("vd", writeBack(first))).path("memoryBytes").asLong();
        writeDirty(2);
        System.setProperty("hotblock.cache.memory-bytes", Long.toString(memoryBytes - 4096));
        box.restart();
        assertThat(text(get(DISK), "error")).contains("MiB is available", "safe on its SSDs");
        assertThat(get(CACHE).path("hasLoss").asBoolean()).isFalse();
        refused(box.post(ACCEPTANCE, Map.of("confirm", "vd")), "offline");

        Map<String, Object> request = writeBack(first);
        request.put("sizeBytes", preview(request).path("largestSizeBytes").asLong());
        assertThat(each(preview(request).path("refusals"), "code")).containsExactly("offline");

        System.clearProperty("hotblock.cache.memory-bytes");
        box.bean(JdbcClient.class).sql("delete from virtual_disk").update();
        box.restart();
        awaitState(DISK, "online");
        assertThat(isFree(first)).isFalse();
        hostIo("vd", "read -P 2 0 4M");
    }
}
