package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.TestAppliance.Reply;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class WriteBackTest extends WriteBackFixture {
    @Test
    void takesSettingsAndPreviewsThem() {
        virtualDisk("vd");
        String small = ssd("small", 2_000_000_000L);
        String large = ssd("large", 5_000_000_000L);
        JsonNode mirrored = preview(writeBack(small, large));
        assertThat(mirrored.path("countedBytes").asLong()).isEqualTo(4_000_000_000L);
        assertThat(mirrored.path("largestSizeBytes").asLong()).isBetween(1_500_000_000L, 2_000_000_000L);
        assertThat(each(mirrored.path("warnings"), "code")).doesNotContain("unprotected-write-back");
        assertThat(each(preview(writeBack(small)).path("warnings"), "code")).contains("unprotected-write-back");

        Map<String, Object> request = writeBack(small, large);
        request.put("sizeBytes", 40 * MIB);
        JsonNode cache = succeeded(setCache("vd", request));
        assertThat(text(cache, "activeMode")).isEqualTo("write-back");
        assertThat(cache.path("groups").get(0)).hasSize(2);
        assertThat(cache.path("dirtyLimitBytes").asLong()).isEqualTo(20 * MIB);
        writeDirty(7);

        refused(box.patch(CACHE, Map.of("dirtyLimitPercent", 91)), "invalid-request");
        refused(box.patch(CACHE, Map.of("mirror", false)), "mirror-required");
        cache = succeeded(box.patch(CACHE + "?wait=true", Map.of("dirtyLimitPercent", 75)));
        assertThat(cache.path("dirtyLimitBytes").asLong()).isEqualTo(30 * MIB);
        assertThat(get(DISK).path("cache").path("dirtyBytes").asLong()).isPositive();
        assertThat(box.send(box.request("/actuator/prometheus")).text())
                .contains("hotblock_cache_dirty_limit_bytes{virtual_disk=\"vd\"} 3.145728E7")
                .containsPattern("hotblock_cache_dirty_bytes\\{virtual_disk=\"vd\"} [1-9]");

        assertThat(each(preview(request).path("warnings"), "code")).doesNotContain("drains-first");
        request.put("mode", "write-through");
        assertThat(each(preview(request).path("warnings"), "code")).contains("drains-first");
        assertThat(get(CACHE + "/loss").path("ranges")).isEmpty();
        refused(box.post(CACHE + "/loss/acceptance", Map.of("confirm", "vd")), "no-loss");

        cache = succeeded(box.patch(CACHE + "?wait=true", Map.of("writeBackBytesPerSecond", 0)));
        assertThat(cache.path("writeBackBytesPerSecond").isNull()).isTrue();
        assertThat(succeeded(box.post(CACHE + "/write-back?wait=true"))
                        .path("dirtyBytes")
                        .asLong())
                .isZero();
    }

    @Test
    void aDrainShowsProgressHoldsUpNothingAndCanBeCalledOff() {
        var slow = box.bean(Disks.class).register(file("slow", 4 * GIB).toString(), Media.HDD, true);
        box.post("/virtual-disks", Map.of("name", "vd", "adoptDisk", slow.id(), "exclusive", true))
                .ok();
        succeeded(setCache("vd", writeBack(ssd("ssd", 256 * MIB))));
        hostIo("vd", scattered("write"));

        String job = "/jobs/" + text(box.delete(CACHE).ok(), "id");
        await().until(
                        () -> get(job),
                        now -> now.path("progress").asDouble() > 0
                                && now.path("secondsLeft").asLong(0) > 0);
        refused(box.delete(DISK), "busy");
        virtualDisk("other");
        box.post(job + "/cancellation").ok();
        assertThat(text(get(job + "?wait=true"), "state")).isEqualTo("cancelled");
        assertThat(dirtyBytes()).isPositive();
        awaitCache("activeMode", "write-back");

        String second = "/jobs/" + text(box.post(CACHE + "/write-back").ok(), "id");
        await().until(() -> get(second).path("progress").asDouble() > 0);
        box.restart();
        assertThat(text(get(second).path("error"), "code")).isEqualTo("interrupted");
        assertThat(dirtyBytes()).isPositive();
        hostIo("vd", scattered("read"));
    }

    /** Too far apart to be merged, so that a hard disk needs many seconds for them. */
    private static String[] scattered(String operation) {
        return IntStream.range(0, 2000)
                .mapToObj(i -> "%s -q -P 5 %dM 8k".formatted(operation, 2 * i))
                .toArray(String[]::new);
    }

    @Test
    void anAdoptedDiskIsGivenBackOnlyWhole() throws IOException {
        adopt("vd", register(fileWithData("old"), "hdd")).ok();
        String ssd = ssd("ssd", 128 * MIB);
        refused(setCache("vd", writeBack(ssd)), "exclusive-required");
        hostIo("vd", "flush");
        try (var host = greet().go("vd")) {
            assertThat(host.read(0, 512)[0]).isEqualTo((byte) 'Z');
            refused(box.patch(DISK, Map.of("exclusive", true)), "hosts-connected");
        }
        await().until(() -> get(DISK + "/connections").isEmpty());
        assertThat(box.patch(DISK, Map.of("exclusive", true))
                        .ok()
                        .path("exclusive")
                        .asBoolean())
                .isTrue();
        succeeded(setCache("vd", writeBack(ssd)));
        writeDirty(7);
        refused(box.patch(DISK, Map.of("exclusive", false)), "exclusive-required");
        refused(box.delete(DISK), "cache-dirty");

        var stateFile = box.dataDir().resolve("adopted/" + text(get(DISK), "id") + ".state");
        box.stop();
        Files.delete(stateFile);
        pull("old");
        box.start();
        refused(box.delete(DISK), "cache-dirty");
        refused(box.delete("/disks/" + ssd), "disk-in-use");
        putBack("old");
        awaitState(DISK, "online");
        hostIo("vd", "read -P 7 0 4M");

        succeeded(box.post(CACHE + "/write-back?wait=true"));
        box.delete(DISK).ok();
        assertThat(List.of(byteAt("old", 0), byteAt("old", 4 * MIB - 1))).containsOnly(7);
        assertThat(isFree(ssd)).isTrue();
    }

    @Test
    void dirtyDataIsDiscardedOnlyOnRequestAndOnlyWhenOffline() throws IOException {
        String discard = "?discardDirtyData=true";
        List<String> names = List.of("vd", "stranded");
        List<String> hdds = names.stream().map(name -> hdd(name + "-hdd")).toList();
        List<String> ssds =
                names.stream().map(name -> ssd(name + "-ssd", 128 * MIB)).toList();
        for (String name : names) {
            box.post(
                            "/virtual-disks",
                            Map.of("name", name, "adoptDisk", hdds.get(names.indexOf(name)), "exclusive", true))
                    .ok();
            succeeded(setCache(name, writeBack(ssds.get(names.indexOf(name)))));
            hostIo(name, "write -P 7 0 4M", "flush");
        }
        refused(box.delete(DISK + discard), "virtual-disk-online");
        assertThat(dirtyBytes()).isPositive();

        box.stop();
        pull("vd-hdd");
        pull("stranded-ssd");
        box.start();
        for (String name : names) {
            assertThat(get(cacheOf(name)).get("dirtyBytes").isNull()).isTrue();
        }
        onlyTheLossThatWasShownIsAccepted("stranded");
        for (String name : names) {
            assertThat(box.delete("/virtual-disks/" + name).text()).contains("discardDirtyData=true");
            box.delete("/virtual-disks/" + name + discard).ok();
        }
        assertThat(get("/virtual-disks")).isEmpty();
        assertThat(get("/disks"))
                .hasSize(4)
                .allMatch(disk -> disk.path("usedBy").isNull());
        pool("reused", ssds.get(0)).ok();
        adopt("again", hdds.get(1)).ok();
    }

    /** The wrong confirmation stops a request whose condition holds. */
    private void onlyTheLossThatWasShownIsAccepted(String name) {
        String loss = cacheOf(name) + "/loss";
        Function<String, Reply> accept = tag -> box.send(box.request(loss + "/acceptance")
                .header("If-Match", tag)
                .POST(BodyPublishers.ofString("{\"confirm\": \"no\"}")));
        refused(accept.apply("\"another\""), "precondition-failed");
        refused(accept.apply(box.get(loss).headers().firstValue("ETag").orElseThrow()), "invalid-request");
    }
}
