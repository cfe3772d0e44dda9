package io.hotblock.caching.shared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.caching.cache.WriteBackFixture;
import io.hotblock.platform.concurrent.ObjectLocks;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One request makes a shared cache and moves a virtual disk onto it. One story, to spare starts of the appliance. */
class NewSharedCacheTest extends WriteBackFixture {
    private static final String PINS = CACHE + "/pins";

    private String own;
    private String large;

    @Test
    void isCheckedWholeAndCostsNeitherDataNorPins() throws IOException {
        virtualDisk("vd");
        own = ssd("own", 96 * MIB);
        large = ssd("large", 256 * MIB);
        succeeded(setCache("vd", writeBack(own)));
        var pins = List.of(Map.of("offsetBytes", 8 * MIB, "lengthBytes", 4 * MIB));
        succeeded(box.put(PINS + "?wait=true", Map.of("ranges", pins)));
        writeDirty(1);

        aRefusalTouchesNothing();
        aFailureAfterTheCheckIsUndone();
        itsOwnSsdCanBeSharedAndThePreviewIsRight();
        itMovesOnToOtherSsds();

        box.advanceClock(Duration.ofDays(91));
        refusedWith("license-required", "vd", sharing("late", List.of(ssd("late", 64 * MIB))));
        assertPinnedAndWhole(2);
    }

    private void aRefusalTouchesNothing() throws IOException {
        box.post("/shared-caches", Map.of("name", "taken", "disks", List.of(ssd("taken", 40 * MIB))))
                .ok();
        JsonNode cache = get(CACHE);
        List<String> both = List.of(own, large);
        long mostBytes = preview(sharing("fast", both)).path("capacityBytes").asLong();

        refusedWith("not-enough-space", "vd", sharing("fast", both, "minShareBytes", mostBytes + 1));
        refusedWith("pin-limit-exceeded", "vd", sharing("fast", both, "maxShareBytes", 4 * MIB));
        refusedWith("invalid-request", "vd", sharing("fast", both, "maxShareBytes", 1));
        refusedWith("invalid-request", "vd", sharing("fast", both, "sizeBytes", 20 * MIB));
        refusedWith("invalid-request", "vd", sharing("fast", List.of()));
        refusedWith("already-exists", "vd", sharing("taken", both));
        refusedWith("mirror-required", "vd", sharing("fast", both, "mode", "write-back"));
        refusedWith("mirror-required", "vd", sharing("fast", List.of(own), "mirror", true));
        refusedWith("disk-too-small", "vd", sharing("fast", List.of(own, ssd("tiny", 30 * MIB))));
        refusedWith("disk-not-blank", "vd", sharing("fast", List.of(own, register(fileWithData("used"), "ssd"))));
        refusedWith(
                "cache-limit-exceeded",
                "vd",
                sharing("fast", List.of(ssd("huge", 3000 * GIB)), "ioType", "web-service"));
        refused(setCache("vd", sharing("a/b", both)), "invalid-request");
        refused(setCache("vd", sharing("fast", both, "sharedCache", "taken")), "invalid-request");

        assertThat(get(CACHE).path("etag")).isEqualTo(cache.path("etag"));
        assertThat(dirtyBytes()).isGreaterThan(2 * MIB);
        assertThat(each(get("/shared-caches"), "name")).containsExactly("taken");
        assertThat(isFree(large)).isTrue();
        assertPinnedAndWhole(1);
    }

    /** The job waits for the virtual disk's lock, and meanwhile one of its SSDs is pulled. */
    private void aFailureAfterTheCheckIsUndone() throws IOException {
        JsonNode cache = get(CACHE);
        String frail = ssd("frail", 96 * MIB);
        String job = box.bean(ObjectLocks.class).call(UUID.fromString(text(get(DISK), "id")), () -> {
            String id =
                    text(box.put(CACHE, sharing("fast", List.of(own, frail))).ok(), "id");
            refused(box.patch(CACHE, Map.of("dirtyLimitPercent", 10)), "busy");
            refused(box.post("/shared-caches", Map.of("name", "fast", "disks", List.of(large))), "already-exists");
            file("frail", 0);
            return id;
        });
        assertThat(text(get("/jobs/" + job + "?wait=true"), "state")).isEqualTo("failed");
        assertThat(get(CACHE).path("etag")).isEqualTo(cache.path("etag"));
        assertThat(each(get("/shared-caches"), "name")).containsExactly("taken");
        assertThat(isFree(frail)).isTrue();
        assertThat(isFree(own)).isFalse();
        assertPinnedAndWhole(1);
    }

    private void itsOwnSsdCanBeSharedAndThePreviewIsRight() {
        writeDirty(2);
        JsonNode preview = preview(sharing("fast", List.of(own, large)));
        long mostBytes = preview.path("capacityBytes").asLong();
        assertThat(mostBytes).isBetween(128 * MIB, 2 * 96 * MIB);
        assertThat(each(preview.path("warnings"), "code"))
                .contains("cache-emptied", "pins-reloaded", "unequal-ssds", "drains-first");

        JsonNode cache = succeeded(setCache("vd", sharing("fast", List.of(own, large), "minShareBytes", mostBytes)));
        assertThat(text(cache, "sharedCache")).isEqualTo("fast");
        assertThat(cache.path("capacityBytes").asLong()).isEqualTo(mostBytes);
        assertThat(get("/shared-caches/fast").path("capacityBytes")).isEqualTo(preview.path("largestSizeBytes"));
        assertPinnedAndWhole(2);
    }

    private void itMovesOnToOtherSsds() {
        var change = Map.of("newSharedCache", "next", "disks", List.of(ssd("next", 64 * MIB)));
        assertThat(text(succeeded(box.patch(CACHE + "?wait=true", change)), "sharedCache"))
                .isEqualTo("next");
        assertThat(get("/shared-caches/fast").path("virtualDisks")).isEmpty();
        succeeded(box.patch(CACHE + "?wait=true", Map.of("sharedCache", "fast")));
        assertPinnedAndWhole(2);
    }

    private void assertPinnedAndWhole(int pattern) {
        await().until(() -> get(PINS).path("loadedBytes").asLong() == 4 * MIB);
        hostIo("vd", "read -P " + pattern + " 0 4M");
    }

    private static Map<String, Object> sharing(String name, List<String> ssds, Object... more) {
        Map<String, Object> request = new HashMap<>(Map.of("newSharedCache", name, "disks", ssds));
        for (int i = 0; i < more.length; i += 2) {
            request.put((String) more[i], more[i + 1]);
        }
        return request;
    }
}
