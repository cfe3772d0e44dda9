package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class WearBudgetTest extends StorageFixture {
    private static final long MB = 1_000_000;

    private void rate(String ssd, long bytesPerDay) {
        box.put("/disks/" + ssd + "/rating", Map.of("terabytesWritten", bytesPerDay * 5 * 365 / 1e12))
                .ok();
    }

    private JsonNode budget(String name) {
        return get(cacheOf(name)).path("wearBudget");
    }

    @Test
    void followsTheWeakestSsdUnlessTheAdminStatesOne() {
        startEvaluation();
        virtualDisk("vd");
        List<String> ssds = ssds("ssd", 2, 64 * MIB);
        succeeded(setCache("vd", Map.of("disks", ssds)));
        assertThat(budget("vd").isNull()).isTrue();

        rate(ssds.get(0), 900 * MB);
        rate(ssds.get(1), 300 * MB);
        await().until(() -> budget("vd").path("bytesPerDay").asLong(0) == 600 * MB);

        refused(setCache("vd", Map.of("disks", ssds, "wearBudgetBytesPerDay", 500)), "invalid-request");
        succeeded(setCache("vd", Map.of("disks", ssds, "wearBudgetBytesPerDay", 50 * MB)));
        box.restart();
        awaitState(cacheOf("vd"), "online");
        assertThat(budget("vd").path("bytesPerDay").asLong()).isEqualTo(50 * MB);

        succeeded(setCache("vd", Map.of("disks", ssds, "wearBudgetBytesPerDay", 0)));
        assertThat(budget("vd").isNull()).isTrue();
        succeeded(setCache("vd", Map.of("disks", ssds)));
        await().until(() -> budget("vd").path("bytesPerDay").asLong(0) == 600 * MB);
    }

    @Test
    void tenantsDivideTheBudgetOfASharedCache() {
        startEvaluation();
        List.of("one", "two").forEach(this::virtualDisk);
        String ssd = ssd("ssd", 256 * MIB);
        rate(ssd, 1000 * MB);
        succeeded(setCache("one", Map.of("newSharedCache", "fast", "disks", List.of(ssd))));
        succeeded(setCache("two", Map.of("sharedCache", "fast")));
        await().untilAsserted(() -> {
            long one = budget("one").path("bytesPerDay").asLong(0);
            long two = budget("two").path("bytesPerDay").asLong(0);
            assertThat(Math.min(one, two)).isPositive();
            assertThat(one + two).isBetween(999 * MB, 1001 * MB);
        });
    }

    @Test
    void aSpentBudgetShowsItsCostAndRaisesAnAlert() {
        startEvaluation();
        virtualDisk("vd");
        List<String> ssds = ssds("ssd", 1, 64 * MIB);
        Map<String, ?> settings =
                Map.of("disks", ssds, "ioType", "file-system", "sizeBytes", 2 * MIB, "wearBudgetBytesPerDay", MB);
        succeeded(setCache("vd", settings));
        await().until(() -> {
            hostIo(
                    "vd",
                    IntStream.range(0, 32)
                            .mapToObj(step -> "read -q %dM 1M".formatted(step / 4))
                            .toArray(String[]::new));
            return budget("vd").path("forgoneHitRatio").asDouble() > 0.1;
        });
        assertThat(text(budget("vd"), "state")).isEqualTo("spent");
        await().until(() -> box.get("/alerts").text().contains("wear-budget-spent"));
    }
}
