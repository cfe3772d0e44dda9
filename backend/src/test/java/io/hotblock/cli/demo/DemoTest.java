package io.hotblock.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.cli.HotblockCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The demo runs in a process of its own, so that a real SIGTERM can end it. */
class DemoTest {
    @Test
    void cachesTheWorkloadAndLeavesNothingBehind(@TempDir Path temporary, @TempDir Path logs) throws Exception {
        var log = logs.resolve("output");
        var demo = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + temporary,
                        "-Dhotblock.engine.library=" + System.getProperty("hotblock.engine.library"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        HotblockCommand.class.getName(),
                        "demo")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(3))
                    .until(() -> !demo.isAlive() || Files.readString(log).contains("Still serving"));
            assertThat(Files.readString(log))
                    .containsPattern("Without a cache +[1-9][\\d,]* IOPS +0% hits +\\(simulated\\)")
                    .containsPattern("With the cache +[1-9][\\d,]* IOPS +[1-9]\\d*% hits +\\(simulated\\)");
            assertThat(temporary).isNotEmptyDirectory();

            demo.destroy();
            assertThat(demo.waitFor(1, TimeUnit.MINUTES)).isTrue();
            assertThat(demo.exitValue()).as(Files.readString(log)).isZero();
            assertThat(temporary).isEmptyDirectory();
        } finally {
            demo.destroyForcibly();
        }
    }
}
