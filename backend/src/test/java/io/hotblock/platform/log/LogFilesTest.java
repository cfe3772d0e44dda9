package io.hotblock.platform.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogFilesTest {
    @TempDir
    Path dataDir;

    private static String numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj("%04d\n"::formatted).collect(Collectors.joining());
    }

    @Test
    void rotationKeepsTheNewestLinesWithinTheCap() throws IOException {
        var file = new RotatedFile(dataDir.resolve("logs/a.log"), 50, 3);
        for (int i = 0; i < 100; i++) {
            file.append(numbers(i, i + 1));
        }

        assertThat(dataDir.resolve("logs").toFile().list()).containsExactlyInAnyOrder("a.log", "a.log.1", "a.log.2");
        assertThat(file.tail(1000)).isEqualTo(new RotatedFile.Tail(numbers(70, 100), true));
        assertThat(file.tail(63)).isEqualTo(new RotatedFile.Tail(numbers(88, 100), false));
    }

    @Test
    void halfALineDoesNotSpoilTheNext() throws IOException {
        var file = new RotatedFile(Files.writeString(dataDir.resolve("a.log"), "whole\nhal"), 50, 2);
        file.append("next\n");

        assertThat(file.path()).hasContent("whole\nhal\nnext\n");
    }

    @Test
    void aStartKeepsThePreviousRunAndTheNewestCrashFiles() throws IOException {
        var folder = LogFolder.of(dataDir);
        for (String run : new String[] {"first", "second", "third"}) {
            try (var log = ServiceLog.open(dataDir)) {
                log.add("the " + run + " run\n");
                await().untilAsserted(
                                () -> assertThat(folder.log().path()).content().contains(run));
            }
            for (int i = 0; run.equals("second") && i < 8; i++) {
                Path crash = Files.createFile(folder.path().resolve("hs_err_pid" + i + ".log"));
                Files.setLastModifiedTime(crash, FileTime.fromMillis(i * 1000L));
            }
        }

        assertThat(folder.log().path()).content().containsSubsequence("first", "second", "third");
        assertThat(folder.previousRun().path())
                .content()
                .contains(LogFolder.STARTING, "second")
                .doesNotContain("first", "third");
        assertThat(folder.crashFiles())
                .hasSize(LogFolder.CRASH_FILES_KEPT)
                .allMatch(file -> file.toString().matches(".*pid[3-7].log"));
    }

    @Test
    void aFolderThatCannotBeWrittenCostsOnlyItsLines() throws IOException {
        var folder = LogFolder.of(dataDir);
        Files.createFile(folder.path());
        try (var log = ServiceLog.open(dataDir)) {
            log.add("unwritten\n");
            await().until(() -> log.losses().lostLines() >= 2);
            assertThat(log.recentLines()).contains("unwritten");

            Files.delete(folder.path());
            log.add("written\n");
            await().untilAsserted(() -> assertThat(folder.log().path())
                    .content()
                    .containsSubsequence("lines could not be written", "written\n"));
        }
    }

    @Test
    void aDestinationThatHangsHoldsNobodyUp() {
        var entered = new CompletableFuture<Void>();
        var released = new CompletableFuture<Void>();
        var written = new CompletableFuture<String>();
        Spool.Destination hanging = lines -> {
            if (!entered.complete(null)) {
                written.complete(lines);
            }
            released.join();
        };
        try (var spool = Spool.start("test", () -> {}, hanging, lost -> "lost " + lost)) {
            spool.add("first\n");
            entered.join();
            String line = "x".repeat(1023) + "\n";
            for (int i = 0; i < Spool.MAX_WAITING_CHARS / 1024 + 7; i++) {
                spool.add(line);
            }
            released.complete(null);

            assertThat(written.join()).startsWith("lost 7x").hasSize(Spool.MAX_WAITING_CHARS + 6);
        }
    }
}
