package io.hotblock.e2e.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.e2e.Appliance;
import io.hotblock.e2e.Cleanup;
import io.hotblock.e2e.Tools;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** {@code make soak} runs this. A failure leaves its folder, with the service's {@code log} and the soak's {@code steps}. */
class SoakCheck {
    @Test
    void noWrongByteNoHangAndNoGrowth(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        assertThat(Tools.hasFuse())
                .withFailMessage("The soak's failing disks need /dev/fuse.")
                .isTrue();
        long minutes = setting("minutes");
        long seed = setting("seed");
        System.out.printf("Soaking for %d minutes with seed %d, in %s%n", minutes, seed, folder);
        String javaOptions = Resources.JAVA_OPTIONS + " " + System.getenv().getOrDefault("HOTBLOCK_JAVA_OPTS", "");
        try (Cleanup cleanup = new Cleanup();
                PrintWriter steps = new PrintWriter(Files.newBufferedWriter(folder.resolve("steps")));
                Appliance appliance = Appliance.start(folder, Map.of("HOTBLOCK_JAVA_OPTS", javaOptions))) {
            new Soak(new Site(cleanup, appliance), new Tally(steps), seed).run(Duration.ofMinutes(minutes));
        }
    }

    private static long setting(String name) {
        String value = System.getProperty("soak." + name, "");
        assertThat(value)
                .withFailMessage("The soak's %s must be a whole number, not \"%s\".", name, value)
                .matches("\\d{1,18}");
        return Long.parseLong(value);
    }
}
