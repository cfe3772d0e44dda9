package io.hotblock.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.settings.ServeSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShelfTest {
    @Test
    void onlyTheNewestAreKept(@TempDir Path folder) throws IOException {
        ServeSettings settings = TestAppliance.settings(folder, null);
        var shelf = new Shelf(settings);
        for (byte i = 0; i < 7; i++) {
            shelf.add(Instant.ofEpochSecond(i), false, new byte[] {i});
        }

        var restarted = new Shelf(settings);
        assertThat(restarted.all()).hasSize(Shelf.KEPT).isEqualTo(shelf.all());
        assertThat(restarted.archive(restarted.all().get(0).id()).getContentAsByteArray())
                .containsExactly(6);
        assertThat(restarted.archive(restarted.all().get(4).id()).getContentAsByteArray())
                .containsExactly(2);
    }
}
