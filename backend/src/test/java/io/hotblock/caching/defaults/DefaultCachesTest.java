package io.hotblock.caching.defaults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

/** A pool caches its new virtual disks. One story, to spare starts of the appliance. */
class DefaultCachesTest extends StorageFixture {
    private static final String TANK = "/pools/tank";

    @Test
    void newVirtualDisksAreCachedAtOnceOrAsSoonAsTheyCan() throws IOException {
        startEvaluation();
        pool("tank", hdd("hdd")).ok();
        carve("old", "tank", 8 * MIB).ok();
        box.post("/shared-caches", Map.of("name", "fast", "disks", List.of(ssd("ssd", 128 * MIB))))
                .ok();

        aRefusedDefaultChangesNothing();
        aBackupBringsItBackWithItsUnusedSharedCache();
        newVirtualDisksAndClonesGetIt();
        aMinimumThatCannotBeMetRefusesTheVirtualDisk();
        aCrashAndAnOfflineSharedCacheOnlyDelayIt();
        withoutALicenceTheyWaitUntilItIsRemoved();
    }

    private void aRefusedDefaultChangesNothing() {
        refusedOn("defaultCache.sharedCache", "invalid-request", Map.of());
        refusedOn("defaultCache.sharedCache", "invalid-request", Map.of("disks", List.of(ssd("own", 64 * MIB))));
        refusedOn("defaultCache.sharedCache", "not-found", Map.of("sharedCache", "slow"));
        refusedOn("defaultCache.sharedCache", "mirror-required", Map.of("sharedCache", "fast", "mode", "write-back"));
        refusedOn("defaultCache.ioType", "invalid-request", Map.of("sharedCache", "fast", "ioType", "tape"));
        refusedOn(
                "defaultCache.minShareBytes", "not-enough-space", Map.of("sharedCache", "fast", "minShareBytes", GIB));
        refusedOn(
                "defaultCache.dirtyLimitPercent",
                "invalid-request",
                Map.of("sharedCache", "fast", "dirtyLimitPercent", 91));
        refusedOn("defaultCache.colour", "invalid-request", Map.of("sharedCache", "fast", "colour", "red"));
        assertThat(get(TANK).path("scrubEveryDays").asInt()).isEqualTo(30);
        assertThat(get(TANK).path("defaultCache").isNull()).isTrue();
    }

    private void aBackupBringsItBackWithItsUnusedSharedCache() throws IOException {
        String tag = text(get(TANK), "etag");
        JsonNode set = setDefault(Map.of(
                        "sharedCache", "fast", "mode", "write-back", "acceptUnprotected", true, "ioType", "database"))
                .ok();
        assertThat(text(set, "etag")).isNotEqualTo(tag);
        assertThat(box.get("/audit").text()).contains("defaultCache: {ioType: \\\"database");
        assertThat(box.patch(TANK, Map.of("scrubEveryDays", 7)).ok().path("defaultCache"))
                .isEqualTo(set.path("defaultCache"));
        refused(box.delete("/shared-caches/fast"), "not-empty");

        String backup = box.post("/backups").text();
        deleteDataFolder();
        box.start();
        assertThat(succeeded(box.post("/restores?wait=true", backup)).path("skipped"))
                .isEmpty();
        assertThat(get(TANK).path("defaultCache")).isEqualTo(set.path("defaultCache"));
        assertThat(get("/shared-caches/fast").path("defaultFor")).hasToString("[\"tank\"]");
    }

    private void newVirtualDisksAndClonesGetIt() {
        JsonNode made = carve("vm", "tank", 8 * MIB).ok();
        assertThat(text(made.path("cache"), "mode")).isEqualTo("write-back");
        assertThat(made.path("defaultCacheError").isNull()).isTrue();
        hostIo("vm", "write -P 1 0 1M");
        box.post("/virtual-disks/vm/snapshots", Map.of("name", "v1")).ok();
        box.post("/virtual-disks", Map.of("name", "clone", "cloneOf", Map.of("virtualDisk", "vm", "snapshot", "v1")))
                .ok();
        hostIo("clone", "read -P 1 0 1M");
        box.post("/virtual-disks", Map.of("name", "bare", "pool", "tank", "sizeBytes", MIB, "skipDefaultCache", true))
                .ok();
        assertThat(tenants()).containsExactly("clone", "vm");
        succeeded(box.delete(cacheOf("clone") + "?wait=true"));
    }

    private void aMinimumThatCannotBeMetRefusesTheVirtualDisk() {
        setDefault(Map.of("sharedCache", "fast", "minShareBytes", 70 * MIB)).ok();
        carve("first", "tank", 8 * MIB).ok();
        refused(carve("first", "tank", 8 * MIB), "already-exists");
        refused(carve("second", "tank", 8 * MIB), "not-enough-space");
        refused(box.get("/virtual-disks/second"), "not-found");
        setDefault(Map.of("sharedCache", "fast")).ok();
    }

    private void aCrashAndAnOfflineSharedCacheOnlyDelayIt() throws IOException {
        // As after kills that came before a virtual disk was cached, and before one was made.
        for (UUID id : List.of(UUID.fromString(text(get("/virtual-disks/bare"), "id")), UUID.randomUUID())) {
            box.bean(JdbcClient.class)
                    .sql("insert into awaited_cache values (?, ?)")
                    .params(id, UUID.fromString(text(get(TANK), "id")))
                    .update();
        }
        succeeded(box.delete(cacheOf("vm") + "?wait=true"));
        box.restart();
        awaitNoneWaiting();
        assertThat(tenants()).containsExactly("bare", "first");

        box.stop();
        Files.move(path("ssd"), folder.resolve("away"));
        box.start();
        assertThat(text(carve("late", "tank", 8 * MIB).ok(), "defaultCacheError"))
                .contains("offline");
        Files.move(folder.resolve("away"), path("ssd"));
        awaitNoneWaiting();
        assertThat(tenants()).containsExactly("bare", "first", "late");
    }

    private void withoutALicenceTheyWaitUntilItIsRemoved() {
        box.advanceClock(Duration.ofDays(91));
        setDefault(get(TANK).path("defaultCache")).ok();
        refused(setDefault(Map.of("sharedCache", "fast", "ioType", "database")), "license-required");
        JsonNode made = carve("unlicensed", "tank", 8 * MIB).ok();
        assertThat(made.path("cache").isNull()).isTrue();
        assertThat(text(made, "defaultCacheError")).contains("licence");
        await().untilAsserted(() -> {
            box.advanceClock(Duration.ofSeconds(1));
            assertThat(each(get("/alerts"), "kind")).contains("default-cache-awaited");
            assertThat(box.get("/actuator/prometheus").text())
                    .contains("hotblock_pool_awaiting_default_cache{pool=\"tank\"} 1");
        });

        JsonNode pool = box.patch(TANK, "{\"defaultCache\": null}").ok();
        assertThat(pool.path("defaultCache").isNull()).isTrue();
        assertThat(pool.path("awaitingDefaultCache").asInt()).isZero();
        assertThat(tenants()).containsExactly("bare", "first", "late");
    }

    private Reply setDefault(Object cache) {
        return box.patch(TANK, Map.of("defaultCache", cache));
    }

    private void refusedOn(String field, String code, Map<String, ?> cache) {
        Reply reply = box.patch(TANK, Map.of("scrubEveryDays", 1, "defaultCache", cache));
        refused(reply, code);
        assertThat(text(reply.json(), "field")).isEqualTo(field);
    }

    private void awaitNoneWaiting() {
        await().until(() -> get(TANK).path("awaitingDefaultCache").asInt() == 0);
    }

    private List<String> tenants() {
        return each(get("/shared-caches/fast").path("virtualDisks"), "name");
    }
}
