package io.hotblock.caching.warming;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One story, since each test would cost a start of the appliance. */
class WarmingTest extends StorageFixture {
    private static final String CACHE = cacheOf("vd");
    private static final String WARM = CACHE + "/warm";
    private static final String PINS = CACHE + "/pins";
    private static final long CAPACITY_BYTES = 20 * MIB;

    private String ssd;

    @Test
    void warmsAndPins() {
        virtualDisk("vd");
        ssd = ssd("ssd", 64 * MIB);
        startEvaluation();
        hostIo("vd", "write -P 5 0 64M");
        refused(box.post(WARM), "not-found");
        refused(box.get(PINS), "not-found");
        succeeded(setCache("vd", Map.of("disks", List.of(ssd), "sizeBytes", CAPACITY_BYTES)));

        badRangesAreRefused();
        aSlowWarmingHoldsUpNothingAndCanBeCalledOff();
        warmedDataHits();
        aPinOutlivesItsLoadAndYieldsToTheNext();
        aLoadKeepsItsRateAndItsCancellationWhileOtherPinsChange();
        pinsOutliveScansAndRestarts();
        changesRespectPins();
    }

    private void badRangesAreRefused() {
        refused(box.post(WARM, Map.of("offsetBytes", 64 * MIB)), "invalid-request");
        refused(box.post(WARM, range(1, Long.MAX_VALUE)), "invalid-request");
        refused(box.post(WARM, Map.of("bytesPerSecond", 0)), "invalid-request");
        for (var bad : List.of(range(-1, 1), range(0, 0), range(64 * MIB, 1), Map.of("offsetBytes", 0L))) {
            refused(pin(List.of(bad)), "invalid-request");
        }
        refused(pin(Collections.nCopies(65, range(0, 1))), "invalid-request");
        refused(box.put(PINS, Map.of()), "invalid-request");
        // It would fit, but for the blocks that it only touches.
        refused(pin(List.of(range(1, 18 * MIB))), "pin-limit-exceeded");
        assertThat(get(PINS).path("limitBytes").asLong()).isEqualTo(18 * MIB);
    }

    private void aSlowWarmingHoldsUpNothingAndCanBeCalledOff() {
        String job = underWay(box.post(WARM, Map.of("bytesPerSecond", 1000)));
        refused(box.post(WARM), "already-warming");
        succeeded(box.patch(CACHE + "?wait=true", Map.of("sequentialBypassBytes", GIB)));
        succeeded(pin(List.of()));
        assertThat(text(get(job), "state")).isEqualTo("running");
        box.post(job + "/cancellation").ok();
        awaitState(job, "cancelled");
    }

    private void warmedDataHits() {
        long before = stat("warmedBytes");
        assertThat(warm(range(8 * MIB, 4 * MIB))).isEqualTo(4 * MIB);
        assertThat(stat("warmedBytes") - before).isEqualTo(4 * MIB);
        assertHits(8, 4);
        assertThat(warm(Map.of())).isEqualTo(CAPACITY_BYTES);
    }

    private void aPinOutlivesItsLoadAndYieldsToTheNext() {
        String first =
                underWay(box.put(PINS, Map.of("ranges", List.of(range(30 * MIB, 4 * MIB)), "bytesPerSecond", 1000)));
        String second =
                underWay(box.put(PINS, Map.of("ranges", List.of(range(50 * MIB, 2 * MIB)), "bytesPerSecond", 1000)));
        awaitState(first, "cancelled");
        box.post(second + "/cancellation").ok();
        awaitState(second, "cancelled");
        assertThat(get(CACHE).path("pinnedBytes").asLong()).isEqualTo(2 * MIB);
    }

    private void aLoadKeepsItsRateAndItsCancellationWhileOtherPinsChange() {
        var slow = range(24 * MIB, 4 * MIB);
        var other = range(36 * MIB, MIB);
        underWay(box.put(PINS, Map.of("ranges", List.of(slow, other), "bytesPerSecond", 1000)));
        // At full speed there would be no seconds left to wait for.
        underWay(box.put(PINS, Map.of("ranges", List.of(slow))));
        String job = underWay(box.put(PINS, Map.of("ranges", List.of(slow, other))));
        await().until(() -> each(get(PINS).path("partlyLoaded"), "offsetBytes").equals(List.of("" + 24 * MIB)));
        box.post(job + "/cancellation").ok();
        awaitState(job, "cancelled");

        JsonNode pins = succeeded(pin(List.of(slow)));
        assertThat(pins.path("loadedBytes").asLong()).isBetween(1L, MIB);
        assertThat(pins.at("/partlyLoaded/0/loadedBytes")).isEqualTo(pins.path("loadedBytes"));
        pins = succeeded(pin(List.of(slow)));
        assertThat(pins.path("loadedBytes").asLong()).isEqualTo(4 * MIB);
        assertThat(pins.path("partlyLoaded")).isEmpty();
    }

    private void pinsOutliveScansAndRestarts() {
        JsonNode pins =
                succeeded(pin(List.of(range(44 * MIB, 4 * MIB), range(40 * MIB + 1, 5 * MIB), range(60 * MIB, 1))));
        assertThat(each(pins.path("ranges"), "lengthBytes")).containsExactly("" + 8 * MIB, "" + MIB);
        assertHits(40, 8);
        box.restart();
        assertThat(get(PINS)).isEqualTo(pins);
        warm(Map.of());
        hostIo("vd", "read 0 32M", "read 0 32M", "read 0 32M");
        assertHits(40, 8);
        assertHits(60, 1);
        assertThat(box.send(box.request("/actuator/prometheus")).text())
                .contains("hotblock_prefetch_hit_bytes_total{virtual_disk=\"vd\"}");
    }

    private void changesRespectPins() {
        refused(box.patch(CACHE, Map.of("sizeBytes", 9 * MIB)), "pin-limit-exceeded");
        var writeBack = Map.of(
                "disks", List.of(ssd), "sizeBytes", CAPACITY_BYTES, "mode", "write-back", "acceptUnprotected", true);
        assertThat(each(box.post(CACHE + "/preview", writeBack).ok().path("refusals"), "code"))
                .containsExactly("pin-limit-exceeded");
        // The engine, too, takes a cache that is exactly large enough.
        succeeded(box.patch(CACHE + "?wait=true", Map.of("sizeBytes", 10 * MIB)));

        // In its blocks of 4 MiB the pins take 12.
        var cramped = Map.<String, Object>of("disks", List.of(ssd), "sizeBytes", 12 * MIB, "ioType", "web-service");
        refusedWith("pin-limit-exceeded", "vd", cramped);
        var retyped = Map.of("disks", List.of(ssd), "sizeBytes", 14 * MIB, "ioType", "web-service");
        assertThat(each(box.post(CACHE + "/preview", retyped).ok().path("warnings"), "code"))
                .contains("pins-reloaded");
        assertThat(succeeded(setCache("vd", retyped)).path("pinnedBytes").asLong())
                .isEqualTo(12 * MIB);
        await().until(() -> get(PINS).path("loadedBytes").asLong() == 12 * MIB);
        assertHits(40, 8);

        String job = underWay(box.post(WARM, Map.of("bytesPerSecond", 1000)));
        succeeded(box.delete(CACHE + "?wait=true"));
        awaitState(job, "cancelled");
    }

    private String underWay(Reply accepted) {
        String job = "/jobs/" + text(accepted.ok(), "id");
        await().until(
                        () -> get(job),
                        now -> now.path("progress").asDouble() > 0
                                && now.path("secondsLeft").asLong(0) > 0);
        return job;
    }

    private void assertHits(int offsetMib, int lengthMib) {
        await().until(() -> stat("populatingBytes") == 0);
        long before = stat("readHitBytes");
        hostIo("vd", "read -P 5 %dM %dM".formatted(offsetMib, lengthMib));
        assertThat(stat("readHitBytes") - before).isEqualTo(lengthMib * MIB);
    }

    private long warm(Map<String, Long> request) {
        return succeeded(box.post(WARM + "?wait=true", request))
                .path("warmedBytes")
                .asLong();
    }

    private Reply pin(List<Map<String, Long>> ranges) {
        return box.put(PINS + "?wait=true", Map.of("ranges", ranges));
    }

    private long stat(String name) {
        return get("/virtual-disks/vd/stats").path(name).asLong();
    }

    private static Map<String, Long> range(long offsetBytes, long lengthBytes) {
        return Map.of("offsetBytes", offsetBytes, "lengthBytes", lengthBytes);
    }
}
