package io.hotblock.caching.shared;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.caching.cache.WriteBackFixture;
import io.hotblock.engine.Command;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One request makes a shared cache and moves a virtual disk onto it. Long stories, to spare starts of the appliance. */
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

    @Test
    void anOwnCacheKeepsItsDirtyDataEvenIfACrashCutsTheConversionShort() {
        virtualDisk("vd");
        List<String> pair = ssds("ssd", 2, 96 * MIB);
        Map<String, Object> settings = writeBack(pair.get(0), pair.get(1));
        succeeded(setCache("vd", settings));
        succeeded(box.put(
                PINS + "?wait=true",
                Map.of("ranges", List.of(Map.of("offsetBytes", 8 * MIB, "lengthBytes", 4 * MIB)))));
        writeDirty(1);

        crashWhileConverting(pair, false);
        assertThat(get("/shared-caches")).isEmpty();
        assertThat(get(CACHE).path("sharedCache").isNull()).isTrue();
        assertDirtyAndPinned(1);

        crashWhileConverting(pair, true);
        assertThat(text(get(CACHE), "sharedCache")).isEqualTo("fast");
        assertThat(text(get("/shared-caches/fast"), "state")).isEqualTo("online");
        assertThat(text(get("/disks/" + pair.get(0)).path("usedBy"), "role")).isEqualTo("shared-cache");
        assertDirtyAndPinned(1);

        List<String> next = ssds("next", 2, 96 * MIB);
        succeeded(setCache("vd", writeBack(next.get(0), next.get(1))));
        writeDirty(2);
        assertPinnedAndWhole(2);
        JsonNode preview = preview(with(writeBack(next.get(0), next.get(1)), "newSharedCache", "next"));
        assertThat(each(preview.path("warnings"), "code")).doesNotContain("cache-emptied", "drains-first");
        succeeded(box.patch(CACHE + "?wait=true", Map.of("newSharedCache", "next")));
        assertWarmAndPinned(2);
        assertDirtyAndPinned(2);
        box.restart();
        assertDirtyAndPinned(2);
    }

    /** The service ends before it has heard of the outcome, or before the engine was asked. */
    private void crashWhileConverting(List<String> ssds, boolean engineWasAsked) {
        UUID disk = UUID.fromString(text(get(DISK), "id"));
        var planned = new SharedCache(
                UUID.randomUUID(),
                "fast",
                true,
                null,
                0,
                0,
                ssds.stream().map(UUID::fromString).toList(),
                false);
        ObjectLocks locks = box.bean(ObjectLocks.class);
        locks.run(disk, () -> {
            box.bean(Conversions.class).begin(disk, planned);
            if (engineWasAsked) {
                box.bean(VirtualDisks.class)
                        .attachment(disk)
                        .orElseThrow()
                        .loop()
                        .control(new Command.ShareCache(disk, planned.id(), "fast", null), Object.class);
            }
            box.stop();
        });
        box.start();
        awaitState(DISK, "online");
        await().until(() -> !box.bean(Conversions.class).isUnsettled(disk));
    }

    private void assertDirtyAndPinned(int pattern) {
        assertThat(dirtyBytes()).isGreaterThan(2 * MIB);
        assertPinnedAndWhole(pattern);
    }

    private void assertWarmAndPinned(int pattern) {
        assertThat(get(PINS).path("loadedBytes").asLong()).isEqualTo(4 * MIB);
        long hitBytes = get(DISK + "/stats").path("readHitBytes").asLong();
        hostIo("vd", "read -P " + pattern + " 0 4M");
        assertThat(get(DISK + "/stats").path("readHitBytes").asLong() - hitBytes)
                .isGreaterThan(2 * MIB);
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
        JsonNode preview = preview(sharing("fast", List.of(own, large), "ioType", "database"));
        long mostBytes = preview.path("capacityBytes").asLong();
        assertThat(mostBytes).isBetween(128 * MIB, 2 * 96 * MIB);
        assertThat(each(preview.path("warnings"), "code"))
                .contains("unequal-ssds")
                .doesNotContain("cache-emptied", "pins-reloaded");

        JsonNode cache = succeeded(
                setCache("vd", sharing("fast", List.of(own, large), "minShareBytes", mostBytes, "ioType", "database")));
        assertThat(text(cache, "sharedCache")).isEqualTo("fast");
        assertThat(cache.path("minShareBytes").asLong()).isEqualTo(mostBytes);
        assertThat(get("/shared-caches/fast").path("capacityBytes")).isEqualTo(preview.path("largestSizeBytes"));
        assertWarmAndPinned(2);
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
        return with(Map.of("newSharedCache", name, "disks", ssds), more);
    }

    private static Map<String, Object> with(Map<String, ?> base, Object... more) {
        Map<String, Object> request = new HashMap<>(base);
        for (int i = 0; i < more.length; i += 2) {
            request.put((String) more[i], more[i + 1]);
        }
        return request;
    }
}
