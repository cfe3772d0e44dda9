package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.hosts.nbd.RawClient;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    void anOlderCopyOfAnSsdKeepsHostsOutUntilTheCurrentOneIsBack() throws IOException {
        succeeded(setCache("vd", writeBack(first)));
        writeDirty(1);
        Path copy = Files.copy(path("first"), folder.resolve("copy"));
        writeDirty(2);
        box.stop();
        pull("first");
        Files.move(copy, path("first"));
        box.start();
        assertThat(text(get(DISK), "state")).isEqualTo("offline");
        assertThat(text(awaitAlert("virtual-disk-offline"), "message")).contains("older copy of this SSD");

        Files.delete(path("first"));
        putBack("first");
        awaitState(DISK, "online");
        hostIo("vd", "read -P 2 0 4M");
    }

    @Test
    void aReleasedSsdIsClearedAtOnceOrWhenItIsBack() throws IOException {
        String second = ssd("second", 32 * MIB);
        succeeded(setCache("vd", writeBack(first, second)));
        writeDirty(0x5a);
        restartWithout("second");
        assertThat(holds("first", 0x5a)).isTrue();
        succeeded(box.delete(CACHE + "?wait=true"));
        assertThat(holds("first", 0x5a)).isFalse();
        assertThat(get("/disks/" + first).hasNonNull("clearing")).isFalse();
        assertThat(text(awaitAlert("ssd-not-cleared"), "message")).contains("second", "is missing");

        Files.copy(folder.resolve("second-away"), path("rescued"));
        await().until(() ->
                text(get("/disks/" + second).path("clearing"), "error").contains("rescued copy"));
        assertThat(holds("rescued", 0x5a)).isTrue();

        box.stop();
        Files.delete(path("rescued"));
        putBack("second");
        assertThat(holds("second", 0x5a)).isTrue();
        box.start();
        await().until(() -> !get("/disks/" + second).hasNonNull("clearing"));
        assertThat(holds("second", 0x5a)).isFalse();
        assertThat(text(get("/disks/" + second).path("content"), "kind")).isEqualTo("free");
        hostIo("vd", "read -P 0x5a 0 4M");
    }

    @Test
    void aSharedSsdStaysClaimedWhileAnOfflineVirtualDiskCountsOnIt() throws IOException {
        String second = ssd("second", 128 * MIB);
        String shared = "/shared-caches/fast";
        box.post("/shared-caches", Map.of("name", "fast", "disks", List.of(first)))
                .ok();
        Map<String, Object> share = writeBack(first);
        share.remove("disks");
        share.put("sharedCache", "fast");
        succeeded(setCache("vd", share));
        writeDirty(2);
        Path hardDisk = get("/disks")
                .valueStream()
                .filter(disk -> text(disk, "media").equals("hdd"))
                .map(disk -> Path.of(text(disk, "path")))
                .findAny()
                .orElseThrow();
        box.stop();
        Files.move(hardDisk, folder.resolve("hard-disk-away"));
        System.setProperty("hotblock.pool.wait-seconds", "0");
        try {
            box.start();
        } finally {
            System.clearProperty("hotblock.pool.wait-seconds");
        }
        succeeded(box.patch(shared + "?wait=true", Map.of("disks", List.of(second))));

        // Now no label that can be read knows of the first SSD.
        box.stop();
        pull("first");
        Files.move(folder.resolve("hard-disk-away"), hardDisk);
        box.start();
        awaitAlert("virtual-disk-offline");
        refused(box.delete("/disks/" + first), "disk-in-use");

        putBack("first");
        awaitState(DISK, "online");
        hostIo("vd", "read -P 2 0 4M");
        await().until(() -> isFree(first));
        assertThat(holds("first", 2)).isFalse();
    }

    private JsonNode awaitAlert(String kind) {
        return await().until(
                        () -> get("/alerts")
                                .valueStream()
                                .filter(alert -> text(alert, "kind").equals(kind))
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** Whether a page of the file is full of that byte. */
    private boolean holds(String name, int pattern) throws IOException {
        byte[] wanted = new byte[4096];
        Arrays.fill(wanted, (byte) pattern);
        try (var file = new BufferedInputStream(Files.newInputStream(path(name)), 1 << 20)) {
            for (byte[] page = file.readNBytes(4096); page.length > 0; page = file.readNBytes(4096)) {
                if (Arrays.equals(page, wanted)) {
                    return true;
                }
            }
        }
        return false;
    }

    @Test
    void neitherLessMemoryNorLostClaimsCostDirtyData() {
        long memoryBytes =
                succeeded(setCache("vd", writeBack(first))).path("memoryBytes").asLong();
        writeDirty(2);
        System.setProperty("hotblock.cache.memory-bytes", Long.toString(memoryBytes - 4096));
        box.restart();
        assertThat(text(get(DISK), "error")).contains("B is available", "safe on its SSDs");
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
