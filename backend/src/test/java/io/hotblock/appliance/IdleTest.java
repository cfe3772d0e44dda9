package io.hotblock.appliance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.StorageFixture;
import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.concurrent.BackgroundTasks;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class IdleTest extends StorageFixture {
    @Test
    void roundsChecksAndReadersWriteNothing() {
        startEvaluation();
        var mirror = Map.of("name", "tank", "raid", "raid1", "disks", List.of(hdd("left"), hdd("right")));
        UUID pool = UUID.fromString(text(box.post("/pools", mirror).ok(), "id"));
        carve("vd", "tank", 64 * MIB).ok();
        List<String> ssds = List.of(ssd("a", 32 * MIB), ssd("b", 32 * MIB));
        succeeded(setCache("vd", Map.of("disks", ssds, "mode", "write-back", "mirror", true)));

        // The records of the above may still be on their way to the store.
        await().ignoreException(UncheckedIOException.class).untilAsserted(() -> {
            files().forEach(file -> assertThat(file.setLastModified(0)).isTrue());
            box.bean(Supervisor.class).round();
            box.bean(LoopPlacement.class).loopOf(pool).control(new Command.CheckPool(pool), Void.class);
            box.bean(DataFolderWatch.class).findings();
            List.of("/alerts", "/disks", "/pools", "/history", cacheOf("vd")).forEach(this::get);
            assertThat(box.bean(BackgroundTasks.class).awaitIdle(Duration.ofSeconds(30)))
                    .isTrue();
            assertThat(files()).filteredOn(file -> file.lastModified() != 0).isEmpty();
        });
    }

    private List<File> files() throws IOException {
        try (var paths = Files.walk(folder)) {
            return paths.filter(Files::isRegularFile).map(Path::toFile).toList();
        }
    }
}
