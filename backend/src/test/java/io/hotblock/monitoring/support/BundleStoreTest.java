package io.hotblock.monitoring.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.TestAppliance;
import io.hotblock.platform.settings.ServeSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BundleStoreTest {
    @Test
    void onlyTheNewestAreKept(@TempDir Path folder) throws IOException {
        ServeSettings settings = TestAppliance.settings(folder, null);
        var bundleStore = new BundleStore(settings);
        for (byte i = 0; i < 7; i++) {
            bundleStore.add(Instant.ofEpochSecond(i), false, new byte[] {i});
        }

        var restarted = new BundleStore(settings);
        assertThat(restarted.all()).hasSize(BundleStore.KEPT).isEqualTo(bundleStore.all());
        assertThat(restarted.archive(restarted.all().get(0).id()).getContentAsByteArray())
                .containsExactly(6);
        assertThat(restarted.archive(restarted.all().get(4).id()).getContentAsByteArray())
                .containsExactly(2);
    }
}
