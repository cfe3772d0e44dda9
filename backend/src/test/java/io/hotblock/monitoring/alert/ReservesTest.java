package io.hotblock.monitoring.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What still serves, but has nothing left to fall back on. */
class ReservesTest extends StorageFixture {
    @Test
    void aUsedSpareAFullPoolAndADeadChannelOutlastARestartAndClear() throws IOException {
        try (var receiver = new Receiver()) {
            String left = hdd("left");
            String right = hdd("right");
            List<String> spares = List.of(hdd("spare"));
            box.post("/pools", Map.of("name", "tank", "raid", "raid1", "disks", List.of(left, right), "spares", spares))
                    .ok();
            pool("never-had-one", hdd("single")).ok();
            carve("all", "tank", get("/pools/tank").path("freeBytes").asLong()).ok();
            awaitActive("pool-full");

            hostIo("all", "write -P 7 0 4M");
            file("right", 0);
            Files.delete(path("right"));
            // A host's reads may all go to the other side, and a label's write may have lengthened this one again.
            box.post("/pools/tank/scrubs", Map.of());
            hostIo("all", "read -P 7 0 4M");
            await().until(() -> isFree(right));
            box.delete("/disks/" + right).ok();
            box.put("/alert-channels/chat", Map.of("webhook", Map.of("url", receiver.url("/hook"))))
                    .ok();
            receiver.status = 503;
            assertThat(box.post("/alert-channels/chat/test", Map.of()).code()).isEqualTo("delivery-failed");
            awaitActive("pool-full", "pool-no-spare", "alert-channel-failing");
            assertThat(each(get("/alerts"), "message"))
                    .anyMatch(message -> message.contains("\"chat\"") && message.contains("503"));

            box.stop();
            box.start();
            box.delete("/virtual-disks/all").ok();
            awaitActive("pool-no-spare", "alert-channel-failing");

            receiver.status = 204;
            box.post("/alert-channels/chat/test", Map.of()).ok();
            box.patch("/pools/tank", Map.of("spares", List.of())).ok();
            awaitActive();
        }
    }

    private void awaitActive(String... kinds) {
        await().untilAsserted(() -> {
            box.advanceClock(Duration.ofMillis(500));
            assertThat(each(get("/alerts"), "kind")).containsExactlyInAnyOrder(kinds);
        });
    }
}
