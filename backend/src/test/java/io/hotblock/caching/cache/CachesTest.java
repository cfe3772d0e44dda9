package io.hotblock.caching.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CachesTest extends StorageFixture {
    private static final String CACHE = cacheOf("vd");

    private String ssd;

    @BeforeEach
    void makeVirtualDisk() {
        virtualDisk("vd");
        ssd = ssd("ssd", 64 * MIB);
        startEvaluation();
    }

    private long stat(String name) {
        return get("/virtual-disks/vd/stats").path(name).asLong();
    }

    @Test
    void staysWarmThroughARepeatedPutAndEmptiesWithANewType() {
        refused(box.get(CACHE), "not-found");
        Map<String, ?> request = Map.of("disks", List.of(ssd));
        assertThat(text(succeeded(setCache("vd", request)), "ioType")).isEqualTo("adaptive");
        hostIo("vd", "write -P 5 0 1M", "read 0 1M", "read 0 1M");
        await().until(() -> stat("cachedBytes") == MIB && stat("populatingBytes") == 0);

        succeeded(setCache("vd", request));
        long hitBytes = stat("readHitBytes");
        hostIo("vd", "read -P 5 0 1M");
        assertThat(stat("readHitBytes") - hitBytes).isEqualTo(MIB);

        succeeded(box.patch(CACHE + "?wait=true", Map.of("ioType", "database")));
        assertThat(stat("cachedBytes")).isZero();
        assertThat(text(get("/virtual-disks").get(0).path("cache"), "ioType")).isEqualTo("database");
    }

    @Test
    void patchKeepsWhatPutResets() {
        var custom = Map.of("blockBytes", MIB, "subBlockBytes", 4096, "populateOnRead", 1, "populateOnWrite", 0);
        succeeded(setCache("vd", Map.of("ioType", "custom", "custom", custom, "disks", List.of(ssd))));
        JsonNode patched = succeeded(box.patch(CACHE + "?wait=true", Map.of("sizeBytes", 16 * MIB)));
        assertThat(patched.path("geometry").path("subBlockBytes").asInt()).isEqualTo(4096);
        assertThat(patched.path("capacityBytes").asLong()).isEqualTo(16 * MIB);

        JsonNode replaced = succeeded(setCache("vd", Map.of("disks", List.of(ssd))));
        assertThat(replaced.path("sizeBytes").isNull()
                        && replaced.path("custom").isNull())
                .isTrue();
    }

    @Test
    void anSsdThatLeavesIsFreeForOthers() {
        String other = ssd("other", 64 * MIB);
        succeeded(setCache("vd", Map.of("disks", List.of(ssd))));
        succeeded(box.patch(CACHE + "?wait=true", Map.of("disks", List.of(other))));
        pool("first", ssd).ok();

        succeeded(box.delete(CACHE + "?wait=true"));
        refused(box.delete(CACHE), "not-found");
        succeeded(setCache("vd", Map.of("disks", List.of(other))));
        box.delete("/virtual-disks/vd").ok();
        pool("second", other).ok();
    }

    @Test
    void previewsWithoutChanging() throws IOException {
        String full = register(fileWithData("full"), "ssd");
        succeeded(setCache("vd", Map.of("disks", List.of(ssd))));
        JsonNode preview = box.post(
                        CACHE + "/preview", Map.of("ioType", "database", "disks", List.of(ssd), "sizeBytes", 16 * MIB))
                .ok();

        assertThat(preview.path("allowed").asBoolean()).isTrue();
        assertThat(each(preview.path("warnings"), "code")).containsExactly("cache-emptied");
        assertThat(preview.path("memoryNeededBytes").asLong()).isPositive();
        assertThat(preview.path("warmUpSeconds").asDouble()).isCloseTo(27.3, within(0.1));
        JsonNode choices = preview.path("disks");
        assertThat(each(choices, "id")).startsWith(full, ssd);
        assertThat(each(choices, "selectable")).containsExactly("true", "true", "false");
        assertThat(each(choices, "needsWipe")).containsExactly("true", "false", "false");
        assertThat(text(choices.get(2).path("reason"), "code")).isEqualTo("not-an-ssd");
        assertThat(text(get(CACHE), "ioType")).isEqualTo("adaptive");
    }

    @Test
    void listsIoTypesAndEstimatesWarmUp() {
        JsonNode types = get("/io-types");
        assertThat(each(types, "name")).containsExactly("adaptive", "database", "file-system", "web-service");
        assertThat(each(types, "learned")).containsExactly("true", "false", "false", "false");
        assertThat(each(types, "suits")).doesNotContain("");

        String query = "/warm-up-estimate?cacheBytes=%d&populateOnRead=%d&diskIops=%d&subBlockBytes=65536&disks=16";
        assertThat(get(query.formatted(480 * GIB, 2, 250)).path("seconds").asDouble())
                .isCloseTo(3932.16, within(0.01));
        assertThat(get(query.formatted(GIB, 0, 250)).path("seconds").isNull()).isTrue();
        refused(box.get(query.formatted(GIB, 2, 0)), "invalid-request");
    }
}
