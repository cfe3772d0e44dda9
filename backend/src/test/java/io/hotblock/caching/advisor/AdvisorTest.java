package io.hotblock.caching.advisor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class AdvisorTest extends StorageFixture {
    private static final String ADVICE = "/virtual-disks/vd/advice";
    private static final int READS = 2000;
    private static final int READ_BYTES = 32 << 10;

    @Test
    void advisesAnUncachedDiskAndReusesTheAdvice() {
        pool("pool", hdd("first"), hdd("second")).ok();
        carve("vd", "pool", 64 * MIB).ok();
        refused(box.get("/virtual-disks/other/advice"), "not-found");
        JsonNode idle = get(ADVICE);
        assertThat(idle.path("predictions")).isEmpty();
        assertThat(idle.path("recommended").isNull()).isTrue();
        assertThat(text(idle, "note")).contains("No reads");

        hostIo(
                "vd",
                new Random(1)
                        .ints(READS, 0, 128)
                        .mapToObj(place -> "read -q %d %d".formatted(place * 8L * READ_BYTES, READ_BYTES))
                        .toArray(String[]::new));
        var replies = atOnce(8, caller -> box.get(ADVICE));
        JsonNode advice = replies.get(0).ok();
        assertThat(replies).allMatch(reply -> reply.ok().equals(advice));
        assertThat(advice.path("readRequests").asLong()).isEqualTo(READS);
        assertThat(advice.path("footprintBytes").asLong()).isEqualTo(128L * READ_BYTES);
        assertThat(text(advice, "note")).contains("Too few reads", "extrapolated");
        assertThat(each(advice.path("predictions"), "ioType"))
                .contains("adaptive", "database", "file-system", "web-service");

        JsonNode best = advice.path("recommended");
        assertThat(best.path("hitRatio").asDouble()).isBetween(0.85, 1.0);
        assertThat(best.path("timeShare").asDouble()).isBetween(0.0, 0.15);
        assertThat(best.path("ssdWriteBytesPerDay").asLong()).isGreaterThan(GIB);
        assertThat(text(best, "ioType")).isEqualTo("adaptive");
        assertThat(best.path("warmUpSeconds").asDouble())
                .isCloseTo(best.path("cacheBytes").asDouble() / (150.0 * READ_BYTES * 2), withinPercentage(0.1));

        box.advanceClock(Duration.ofMinutes(1));
        assertThat(get(ADVICE)).as("without new requests").isEqualTo(advice);
        hostIo("vd", "write 0 4k");
        assertThat(get(ADVICE).path("writeRequests").asLong()).isOne();
        hostIo("vd", "write 0 4k");
        assertThat(get(ADVICE).path("writeRequests").asLong())
                .as("while it is fresh")
                .isOne();

        box.restart();
        awaitState("/virtual-disks/vd", "online");
        assertThat(get(ADVICE).path("readRequests").asLong())
                .as("after a restart")
                .isEqualTo(READS);
        Path samples = box.dataDir().resolve("samples");
        assertThat(samples).isNotEmptyDirectory();
        box.delete("/virtual-disks/vd");
        await().untilAsserted(() -> assertThat(samples).isEmptyDirectory());
    }
}
