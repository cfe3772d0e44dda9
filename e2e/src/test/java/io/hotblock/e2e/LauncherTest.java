package io.hotblock.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher, with a Java that only prints its options, and refuses those that match LACKS. */
class LauncherTest {
    private static final String JAVA = """
            #!/bin/sh
            ! printf %s "$*" | grep -Eq "$LACKS" && printf %s "$*"
            """;

    @TempDir
    private Path home;

    private String serve(String lacks, String setting) throws Exception {
        Path java =
                Files.writeString(Files.createDirectories(home.resolve("bin")).resolve("java"), JAVA);
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
        return Tools.run("env", "JAVA_HOME=" + home, "LACKS=" + lacks, setting, Appliance.LAUNCHER, "serve");
    }

    @Test
    void theServiceTakesTheBestCollectorThatJavaHasUnlessOneIsNamed() throws Exception {
        String noOptions = "HOTBLOCK_JAVA_OPTS=";
        assertThat(serve("Epsilon", noOptions)).containsOnlyOnce("GC ").contains("UseShenandoahGC");
        assertThat(serve("Shenandoah", noOptions)).containsOnlyOnce("GC ").contains("UseZGC");
        assertThat(serve("Shenandoah|ZGC", noOptions)).containsOnlyOnce("GC ").contains("UseG1GC");
        assertThat(serve("Epsilon", "HOTBLOCK_JAVA_OPTS=-XX:+UseParallelGC"))
                .containsOnlyOnce("GC ")
                .contains("UseParallelGC");
    }

    @Test
    void crashFilesGoToTheDataFolderOfTheEnvironment() throws Exception {
        assertThat(serve("Epsilon", "HOTBLOCK_DATA_DIR=/srv/hotblock")).contains("ErrorFile=/srv/hotblock/logs/");
    }
}
