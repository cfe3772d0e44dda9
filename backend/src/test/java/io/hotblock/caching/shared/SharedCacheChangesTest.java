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
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A shared cache is mirrored, resized and given larger SSDs under its tenants. One story, to spare starts of the appliance. */
class SharedCacheChangesTest extends StorageFixture {
    private static final long GB = 1_000_000_000L;
    private static final String FAST = "/shared-caches/fast";
    private static final int TENANTS = 20;

    private List<String> small;
    private List<String> large;

    @Test
    void keepsItsDataAndGrowsAsFarAsItMay() throws IOException {
        startEvaluation();
        small = ssds("small", 2, 96 * MIB);
        large = ssds("large", 2, 256 * MIB);
        pool("tank", hdd("hdd")).ok();
        box.post("/shared-caches", Map.of("name", "fast", "disks", small.subList(0, 1)))
                .ok();
        box.patch("/pools/tank", Map.of("defaultCache", Map.of("sharedCache", "fast")))
                .ok();
        IntStream.range(0, TENANTS)
                .forEach(i -> carve("vm" + i, "tank", 4 * MIB).ok());
        hostIo("vm0", "write -P 1 0 2M");

        itIsMirroredAndGrowsWithItsSsds();
        aStatedSizeHolds();
        theEndOfTheMirrorNeedsConsent();
        growthStopsAtTheSystemsLimit();
        aRepairNeedsNoLicenceButGrowthDoes();
    }

    private void itIsMirroredAndGrowsWithItsSsds() {
        long beforeBytes = capacityBytes();
        refused(change("mirror", true), "mirror-required");
        succeeded(change("disks", small, "mirror", true));
        assertAllFollow(small, true);
        succeeded(box.patch(cacheOf("vm0") + "?wait=true", Map.of("mode", "write-back", "writeBackBytesPerSecond", 1)));
        hostIo("vm0", "read -P 1 0 2M", "write -P 2 0 2M", "flush");

        succeeded(change("disks", List.of(large.get(0), small.get(1))));
        assertThat(capacityBytes()).isEqualTo(beforeBytes);
        assertThat(succeeded(change("disks", large)).path("capacityBytes").asLong())
                .isGreaterThan(240 * MIB);
        assertAllFollow(large, true);
        assertThat(small).allMatch(this::isFree);
        hostIo("vm0", "read -P 2 0 2M", "write -P 3 0 2M", "flush");
    }

    private void aStatedSizeHolds() {
        succeeded(box.patch(cacheOf("vm1") + "?wait=true", Map.of("minShareBytes", 50 * MIB)));
        refused(change("sizeBytes", 40 * MIB), "not-enough-space");
        refused(change("sizeBytes", GIB), "disk-too-small");
        refused(change("sizeBytes", MIB), "invalid-request");
        refused(change("disks", small), "disk-too-small");
        succeeded(change("disks", small, "sizeBytes", 80 * MIB));
        succeeded(change("disks", large));
        box.restart();
        assertThat(capacityBytes()).isEqualTo(80 * MIB);
        assertThat(get(FAST).path("largestSizeBytes").asLong()).isGreaterThan(240 * MIB);
        assertThat(get(FAST).path("growthError").isNull()).isTrue();
        succeeded(change("sizeBytes", 0));
        assertThat(get(FAST).path("sizeBytes").isNull()).isTrue();
        assertThat(capacityBytes()).isGreaterThan(240 * MIB);
        hostIo("vm0", "read -P 3 0 2M", "write -P 4 0 2M", "flush");
    }

    private void theEndOfTheMirrorNeedsConsent() {
        long beforeBytes = capacityBytes();
        refused(change("mirror", false), "mirror-required");
        succeeded(change("mirror", false, "acceptUnprotected", true));
        assertThat(capacityBytes()).isEqualTo(2 * beforeBytes);
        assertAllFollow(large, false);
        assertThat(get(cacheOf("vm0")).path("acceptUnprotected").asBoolean()).isTrue();
        hostIo("vm0", "read -P 4 0 2M", "write -P 5 0 2M", "flush");
        succeeded(change("mirror", true));
        assertAllFollow(large, true);
        hostIo("vm0", "read -P 5 0 2M");
        await().untilAsserted(() -> assertThat(box.get("/actuator/prometheus").text())
                .contains(
                        "hotblock_shared_cache_mirrored{shared_cache=\"fast\"} 1",
                        "hotblock_shared_cache_virtual_disks{shared_cache=\"fast\"} " + TENANTS));
    }

    private void growthStopsAtTheSystemsLimit() {
        box.post("/shared-caches", Map.of("name", "other", "disks", List.of(ssd("other", 2396 * GB))))
                .ok();
        JsonNode grown = succeeded(change("disks", ssds("huge", 2, 10 * GB)));
        assertThat(grown.path("capacityBytes").asLong()).isBetween(2 * GB - 8 * MIB, 2 * GB);
        assertThat(text(grown, "growthError")).contains("2.4 TB");
        assertThat(get("/system").at("/cache/usedBytes").asLong()).isLessThanOrEqualTo(2400 * GB);
        refused(change("sizeBytes", 3 * GB), "cache-limit-exceeded");
        box.delete("/shared-caches/other").ok();
        succeeded(change("disks", large, "sizeBytes", 0));
    }

    private void aRepairNeedsNoLicenceButGrowthDoes() throws IOException {
        long beforeBytes = capacityBytes();
        box.stop();
        Files.delete(path("large0"));
        box.start();
        box.advanceClock(Duration.ofDays(91));
        List<String> spares = ssds("spare", 2, GIB);
        assertThat(text(succeeded(change("disks", List.of(spares.get(0), large.get(1)))), "state"))
                .isEqualTo("online");
        assertThat(text(succeeded(change("disks", spares)), "growthError")).contains("licence");
        assertThat(capacityBytes()).isEqualTo(beforeBytes);
        refused(change("sizeBytes", 2 * beforeBytes), "license-required");
        refused(change("mirror", false, "acceptUnprotected", true), "license-required");

        box.advanceClock(Duration.ofDays(-91));
        await().until(() -> capacityBytes() > 900 * MIB);
        hostIo("vm0", "read -P 5 0 2M");
    }

    private void assertAllFollow(List<String> ssds, boolean mirror) {
        assertThat(get("/virtual-disks").valueStream().map(disk -> disk.path("cache")))
                .hasSize(TENANTS)
                .allSatisfy(cache -> {
                    assertThat(cache.path("disks").valueStream().map(JsonNode::asString))
                            .containsExactlyInAnyOrderElementsOf(ssds);
                    assertThat(cache.path("mirror").asBoolean()).isEqualTo(mirror);
                    assertThat(text(cache, "state")).isEqualTo("online");
                });
    }

    private long capacityBytes() {
        return get(FAST).path("capacityBytes").asLong();
    }

    private Reply change(Object... fields) {
        Map<String, Object> request = new HashMap<>();
        for (int i = 0; i < fields.length; i += 2) {
            request.put((String) fields[i], fields[i + 1]);
        }
        return box.patch(FAST + "?wait=true", request);
    }
}
