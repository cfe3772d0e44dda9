package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.TestAppliance.Reply;
import io.hotblock.platform.job.Jobs;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CacheRulesTest extends StorageFixture {
    private static final long GB = 1_000_000_000L;

    private static Map<String, Object> on(List<String> ssds, Object... more) {
        Map<String, Object> request = new HashMap<>(Map.of("ioType", "web-service", "disks", ssds));
        for (int i = 0; i < more.length; i += 2) {
            request.put((String) more[i], more[i + 1]);
        }
        return request;
    }

    @BeforeEach
    void makeVirtualDisks() {
        virtualDisk("a");
        virtualDisk("b");
    }

    @Test
    void refusesUnfitDisksAndSettings() throws IOException {
        List<String> nine = ssds("ssd", 9, 64 * MIB);
        List<String> one = nine.subList(0, 1);
        refusedWith("license-required", "a", on(one));
        startEvaluation();
        refusedWith("too-many-ssds", "a", on(nine));
        refusedWith("invalid-request", "a", on(List.of()));
        refusedWith("not-an-ssd", "a", on(List.of(hdd("spare"))));
        refusedWith("disk-not-blank", "a", on(List.of(register(fileWithData("full"), "ssd"))));
        refusedWith("disk-too-small", "a", on(List.of(ssd("tiny", MIB))));
        refusedWith("invalid-request", "a", on(one, "ioType", "fast"));
        refusedWith("invalid-request", "a", on(one, "ioType", "custom"));
        refusedWith("mirror-required", "a", on(one, "mode", "write-back"));
        refusedWith("mirror-required", "a", on(one, "mirror", true));
        refusedWith("mirror-required", "a", on(nine.subList(0, 3), "mode", "write-back", "mirror", true));
        assertThat(nine).allMatch(this::isFree);

        succeeded(setCache("a", on(nine.subList(0, 8))));
        refusedWith("disk-in-use", "b", on(one));
        refused(pool("p", one.get(0)), "disk-in-use");
        refused(box.patch("/disks/" + one.get(0), Map.of("media", "hdd")), "disk-in-use");
    }

    @Test
    void fiveDrivesOf480GbFillTheLimit() {
        startEvaluation();
        succeeded(setCache("a", on(ssds("large", 5, 480_103_981_056L))));
        assertThat(get("/system").path("cache").path("usedBytes").asLong()).isEqualTo(2400 * GB);
        List<String> small = ssds("small", 1, 2 * GIB);
        refusedWith("cache-limit-exceeded", "b", on(small));

        succeeded(box.patch(cacheOf("a") + "?wait=true", Map.of("sizeBytes", 100 * GB)));
        succeeded(setCache("b", on(small)));
    }

    @Test
    void thePreviewsLargestSizeIsTheLargest() {
        startEvaluation();
        List<String> huge = ssds("huge", 1, 3840 * GB);
        JsonNode preview = box.post(cacheOf("a") + "/preview", on(huge)).ok();
        long largest = preview.path("largestSizeBytes").asLong();
        refusedWith("cache-limit-exceeded", "a", on(huge, "sizeBytes", largest + MIB));
        succeeded(setCache("a", on(huge, "sizeBytes", largest)));
    }

    @Test
    void ofConcurrentRequestsOneGetsTheSsdOrTheRoom() {
        startEvaluation();
        List<String> names = List.of("a", "b");
        List<String> large = ssds("large", 2, 1300 * GB);
        assertThat(atOnce(2, i -> setCache(names.get(i), on(large.subList(i, i + 1)))))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "cache-limit-exceeded");
        List<String> shared = ssds("shared", 1, 64 * MIB);
        assertThat(atOnce(2, i -> setCache(names.get(i), on(shared))))
                .extracting(Reply::code)
                .containsExactlyInAnyOrder("", "disk-in-use");
    }

    @Test
    void aQueuedJobHoldsItsShareUntilItIsCancelled() {
        startEvaluation();
        List<String> large = ssds("large", 2, 1300 * GB);
        var gate = new CompletableFuture<String>();
        box.bean(Jobs.class).submit("wait", "a", context -> gate.get());
        try {
            String job = text(box.put(cacheOf("a"), on(large.subList(0, 1))).ok(), "id");
            refusedWith("disk-in-use", "b", on(large.subList(0, 1)));
            refusedWith("cache-limit-exceeded", "b", on(large.subList(1, 2)));
            box.post("/jobs/" + job + "/cancellation").ok();
            await().until(() -> isFree(large.get(0)));
            succeeded(setCache("b", on(large.subList(0, 1))));
        } finally {
            gate.complete("open");
        }
    }

    @Test
    void indexesShareTheMemoryAndOneThatNoLongerFitsStaysUnloaded() {
        startEvaluation();
        List<String> two = ssds("ssd", 2, 100 * GB);
        long neededBytes = succeeded(setCache("a", on(two.subList(0, 1))))
                .path("memoryBytes")
                .asLong();
        hostIo("a", "write -P 3 0 1M");

        System.setProperty("hotblock.cache.memory-bytes", String.valueOf(neededBytes * 3 / 2));
        box.restart();
        Reply reply = setCache("b", on(two.subList(1, 2)));
        refused(reply, "not-enough-memory");
        assertThat(reply.json().path("neededBytes").asLong()).isEqualTo(neededBytes);

        System.setProperty("hotblock.cache.memory-bytes", String.valueOf(neededBytes - 1));
        box.restart();
        assertThat(text(get(cacheOf("a")), "error")).contains("B of memory");
        hostIo("a", "read -P 3 0 1M");
        JsonNode smaller = succeeded(box.patch(cacheOf("a") + "?wait=true", Map.of("sizeBytes", 16 * MIB)));
        assertThat(text(smaller, "state")).isEqualTo("online");
    }

    @Test
    void withoutALicenceACacheShrinksIsRepairedAndGoesButDoesNotGrow() throws IOException {
        startEvaluation();
        List<String> three = ssds("ssd", 3, 64 * MIB);
        succeeded(setCache("a", on(three.subList(0, 2))));
        box.advanceClock(Duration.ofDays(91));
        refusedWith("license-required", "a", on(three));
        succeeded(setCache("a", on(three.subList(0, 2), "ioType", "database")));

        box.stop();
        Files.delete(path("ssd1"));
        box.start();
        assertThat(text(get(cacheOf("a")), "state")).isEqualTo("degraded");
        List<String> repaired = List.of(three.get(0), ssd("larger", 128 * MIB));
        assertThat(text(succeeded(setCache("a", on(repaired))), "state")).isEqualTo("online");
        assertThat(isFree(three.get(1))).isTrue();

        succeeded(setCache("a", on(repaired, "sizeBytes", 16 * MIB)));
        refusedWith("license-required", "a", on(repaired, "sizeBytes", 32 * MIB));
        succeeded(box.delete(cacheOf("a") + "?wait=true"));
        refusedWith("license-required", "a", on(repaired, "sizeBytes", 16 * MIB));
    }
}
