package io.hotblock.caching.shared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

class SharedCachesTest extends StorageFixture {
    private static final long GB = 1_000_000_000L;
    private static final String FAST = "/shared-caches/fast";

    @BeforeEach
    void makeVirtualDisks() {
        virtualDisk("a");
        virtualDisk("b");
    }

    private static Map<String, Object> with(Map<String, ?> base, Object... more) {
        Map<String, Object> request = new HashMap<>(base);
        for (int i = 0; i < more.length; i += 2) {
            request.put((String) more[i], more[i + 1]);
        }
        return request;
    }

    private Reply create(String name, List<String> ssds, Object... more) {
        return box.post("/shared-caches", with(Map.of("name", name, "disks", ssds), more));
    }

    private Reply change(String... ssds) {
        return box.patch(FAST + "?wait=true", Map.of("disks", List.of(ssds)));
    }

    private static Map<String, Object> share(Object... more) {
        return with(Map.of("sharedCache", "fast", "ioType", "web-service"), more);
    }

    /** The cap of a byte a second leaves writing back to drains. */
    private static Map<String, Object> dirtyShare(String ioType) {
        return share("ioType", ioType, "mode", "write-back", "writeBackBytesPerSecond", 1, "minShareBytes", 32 * MIB);
    }

    private void assertDirty(String name, int pattern) {
        hostIo(name, "read -P " + pattern + " 0 2M", "read -P 0 2M 1M");
        assertThat(get(cacheOf(name)).path("dirtyBytes").asLong()).isGreaterThan(MIB);
    }

    private long usedBytes() {
        return get("/system").at("/cache/usedBytes").asLong();
    }

    @Test
    void theRulesOfAssignmentHold() throws IOException {
        List<String> nine = ssds("ssd", 9, 128 * MIB);
        List<String> one = nine.subList(0, 1);
        refused(create("fast", one), "license-required");
        startEvaluation();
        refused(create("fast", nine), "too-many-ssds");
        refused(create("fast", List.of()), "invalid-request");
        refused(create("fast", List.of(hdd("spare"))), "not-an-ssd");
        refused(create("fast", List.of(nine.get(0), register(fileWithData("full"), "ssd"))), "disk-not-blank");
        refused(create("fast", List.of(ssd("tiny", MIB))), "disk-too-small");
        refused(create("fast", one, "mirror", true), "mirror-required");
        refused(setCache("a", share()), "not-found");
        assertThat(nine).allMatch(this::isFree);

        List<String> large = ssds("large", 2, 1300 * GB);
        assertThat(atOnce(
                        2,
                        i -> i == 0
                                ? create("big", large.subList(0, 1))
                                : setCache("b", Map.of("ioType", "web-service", "disks", large.subList(1, 2)))))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "cache-limit-exceeded");
        box.delete("/shared-caches/big");
        box.delete(cacheOf("b") + "?wait=true");
        assertThat(usedBytes()).isZero();

        List<String> five = ssds("drive", 5, 480_103_981_056L);
        create("fast", five).ok();
        refused(create("fast", one), "already-exists");
        refused(create("other", five.subList(0, 1)), "disk-in-use");
        refused(create("other", List.of(ssd("two", 2 * GB))), "cache-limit-exceeded");
        refusedWith("disk-in-use", "a", Map.of("disks", five.subList(0, 1)));
        refused(box.patch("/disks/" + five.get(0), Map.of("media", "hdd")), "disk-in-use");
        refused(change(five.get(0), one.get(0)), "disk-too-small");
        refused(setCache("a", share("disks", one)), "invalid-request");
        refused(setCache("a", share("minShareBytes", 2 * GB, "maxShareBytes", GB)), "invalid-request");
        refusedWith("mirror-required", "a", share("mode", "write-back"));
        refusedWith("not-enough-space", "a", share("minShareBytes", Long.MAX_VALUE));

        List<String> names = List.of("a", "b");
        assertThat(atOnce(2, i -> setCache(names.get(i), share("minShareBytes", 1300 * GB))))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "not-enough-space");
        assertThat(get(FAST).at("/virtualDisks/0/shareBytes").asLong()).isGreaterThanOrEqualTo(1300 * GB);
        refused(change(five.get(0), five.get(1)), "not-enough-space");
        refused(box.delete(FAST), "not-empty");
        assertThat(usedBytes()).isEqualTo(2400 * GB);

        String member = text(get(FAST).at("/virtualDisks/0"), "name");
        String outsider = member.equals("a") ? "b" : "a";
        long memoryBytes = get("/system").at("/cache/memoryUsedBytes").asLong();
        System.setProperty("hotblock.cache.memory-bytes", Long.toString(memoryBytes + 64 * MIB));
        box.restart();
        refusedWith("not-enough-memory", outsider, share("ioType", "database"));
        box.advanceClock(Duration.ofDays(91));
        refusedWith("license-required", outsider, share("maxShareBytes", GB));
        succeeded(box.patch(cacheOf(member) + "?wait=true", Map.of("minShareBytes", 0)));
        assertThat(get(cacheOf(member)).path("minShareBytes").isNull()).isTrue();
        refused(
                change(five.get(0), five.get(1), five.get(2), five.get(3), five.get(4), large.get(0)),
                "license-required");

        box.delete("/virtual-disks/" + member).ok();
        box.delete(FAST).ok();
        assertThat(five).allMatch(this::isFree);
        assertThat(text(get("/disks/" + five.get(0)).path("content"), "kind")).isEqualTo("free");
    }

    @Test
    void dirtyDataOfTwoPoolsOutlivesRestartsRepairsAndMoves() throws IOException {
        startEvaluation();
        List<String> pair = ssds("ssd", 2, 160 * MIB);
        create("fast", pair, "mirror", true).ok();
        succeeded(setCache("a", dirtyShare("database")));
        succeeded(setCache("b", dirtyShare("adaptive")));
        hostIo("a", "write -P 1 0 2M", "flush");
        hostIo("b", "write -P 2 0 2M", "flush");
        assertThat(get("/virtual-disks/a/stats").path("writeBytes").asLong()).isEqualTo(2 * MIB);

        // As after a kill that came before the records were written.
        box.bean(JdbcClient.class).sql("delete from shared_cache").update();
        box.bean(JdbcClient.class)
                .sql("update virtual_disk set cache = null where name = 'b'")
                .update();
        box.restart();
        awaitState("/virtual-disks/a", "online");
        awaitState("/virtual-disks/b", "online");
        assertThat(each(get(FAST).path("virtualDisks"), "ioType")).containsExactly("database", "adaptive");
        assertDirty("a", 1);
        assertDirty("b", 2);

        box.stop();
        Files.move(path("ssd0"), folder.resolve("away"));
        box.start();
        assertThat(text(get(FAST), "state")).isEqualTo("degraded");
        assertThat(text(get(FAST), "error")).contains("ssd0 is missing");
        assertThat(text(get(cacheOf("a")), "activeMode")).isEqualTo("write-through");
        hostIo("a", "read -P 1 0 2M", "write -P 3 0 2M");
        Files.move(folder.resolve("away"), path("ssd0"));
        await().until(() -> each(get(FAST).path("virtualDisks"), "state").equals(List.of("online", "online")));
        hostIo("a", "read -P 3 0 2M", "write -P 4 0 2M", "flush");

        String spare = ssd("spare", 256 * MIB);
        assertThat(text(succeeded(change(spare, pair.get(0))), "state")).isEqualTo("online");
        assertThat(isFree(pair.get(1))).isTrue();
        assertThat(get(cacheOf("b")).path("disks").valueStream().map(JsonNode::asString))
                .containsExactlyInAnyOrder(spare, pair.get(0));
        hostIo("a", "read -P 4 0 2M", "write -P 5 0 2M", "flush");

        var own = Map.of("disks", List.of(pair.get(1)), "mirror", false, "acceptUnprotected", true);
        assertThat(succeeded(box.patch(cacheOf("a") + "?wait=true", own))
                        .path("sharedCache")
                        .isNull())
                .isTrue();
        assertThat(each(get(FAST).path("virtualDisks"), "name")).containsExactly("b");
        hostIo("a", "read -P 5 0 2M", "write -P 6 0 2M", "flush");
        succeeded(box.patch(cacheOf("a") + "?wait=true", Map.of("sharedCache", "fast")));
        assertThat(isFree(pair.get(1))).isTrue();
        hostIo("a", "read -P 6 0 2M");
        hostIo("b", "read -P 2 0 2M");
    }

    @Test
    void anImportBringsTheSharedCacheAlongOrWaitsForIt() throws IOException {
        startEvaluation();
        var adoption = Map.of("name", "c", "adoptDisk", hdd("c-hdd"), "exclusive", true);
        String adopted = text(box.post("/virtual-disks", adoption).ok(), "id");
        String lone = ssd("lone", 256 * MIB);
        create("fast", List.of(lone)).ok();
        for (String name : List.of("a", "b", "c")) {
            succeeded(setCache(name, with(dirtyShare("database"), "acceptUnprotected", true)));
            hostIo(name, "write -P 7 0 2M", "flush");
        }
        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
        box.start();

        JsonNode found = get("/imports");
        assertThat(found.at("/sharedCaches/0/virtualDisks")).hasToString("[\"a\",\"b\",\"c\"]");
        succeeded(box.post("/imports?wait=true", Map.of("pool", text(found.at("/pools/0"), "id"))));
        assertDirty("a", 7);
        refused(adopt("plain", register(path("c-hdd"), "hdd")), "import-required");
        succeeded(box.post(
                "/imports?wait=true",
                Map.of("adopted", adopted, "path", path("c-hdd").toString(), "confirm", true)));
        assertDirty("c", 7);
        JsonNode absent = get(FAST).path("absentVirtualDisks");
        assertThat(each(absent, "name")).containsExactly("b");
        refused(box.delete(FAST + "/absent-virtual-disks/" + adopted), "not-found");
        box.delete(FAST + "/absent-virtual-disks/" + text(absent.get(0), "id")).ok();
        assertThat(get(FAST).path("absentVirtualDisks")).isEmpty();

        box.stop();
        FileSystemUtils.deleteRecursively(box.dataDir());
        Files.move(path("lone"), folder.resolve("away"));
        box.start();
        succeeded(box.post("/imports?wait=true", Map.of("pool", text(found.at("/pools/0"), "id"))));
        assertThat(get(cacheOf("a")).path("hasLoss").asBoolean()).isTrue();
        String standIn = "/shared-caches/" + text(get(cacheOf("a")), "sharedCache");
        refused(box.patch(standIn, Map.of("disks", List.of(ssd("new", 512 * MIB)))), "dirty-data-unreachable");
        Files.move(folder.resolve("away"), path("lone"));
        box.post("/disks", Map.of("path", path("lone").toString()));
        awaitState("/virtual-disks/a", "online");
        assertDirty("a", 7);
    }
}
