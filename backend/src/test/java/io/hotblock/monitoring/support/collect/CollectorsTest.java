package io.hotblock.monitoring.support.collect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CollectorsTest {
    @Test
    void capsAndFailuresAreReportedAndCostNothingElse() {
        Evidence evidence = Evidence.gather(
                List.of(
                        new Collector(
                                "rows",
                                8,
                                output -> output.addAll(
                                        IntStream.range(0, 9).boxed().toList())),
                        new Collector("text", 8, output -> output.text("oldest\nolder\nnew\n")),
                        new Collector("failing", output -> {
                            output.add("before");
                            throw new IOException("broken");
                        })),
                Instant.EPOCH,
                null);

        assertThat(evidence.json("rows")).hasToString("[0,1,2,3]");
        assertThat(evidence.text("text")).isEqualTo("new\n");
        assertThat(evidence.rows("failing")).hasSize(1);
        assertThat(evidence.gaps("rows")).singleElement().asString().contains("size limit");
        assertThat(evidence.gaps("text")).singleElement().asString().contains("size limit");
        assertThat(evidence.gaps("failing")).containsExactly("IOException: broken");
    }

    @Test
    void aKernelLogLosesItsCommandLineAndDumps() {
        String error = "2026-01-01T00:00:00 I/O error, dev sdb, sector 2048 op 0x0:(READ)\n";
        String unsafe = """
                Kernel command line: netroot=iscsi:user:secret@host
                RAX: 6461746164617461 RBX: 0000000000000000
                00000000: 68 6f 73 74 20 64 61 74 61 00 00 00 00 00 00 00  host data
                """;

        assertThat(LogCollectors.safeKernelLines(unsafe + error)).isEqualTo(error);
    }

    /** What is read here is what this very Java writes when it crashes. */
    @Test
    void aCrashFileGivesItsStackAndNoMemoryOptionsOrEnvironment(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("hs_err_pid1.log");
        var crash = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:ErrorFile=" + file,
                        "-XX:-CreateCoredumpOnCrash",
                        "-Doption=hush",
                        "-cp",
                        Path.of(Crasher.class
                                        .getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .toURI())
                                .toString(),
                        Crasher.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        crash.environment().put("JAVA_TOOL_OPTIONS", "-Dvariable=hush");
        crash.start().waitFor();

        assertThat(Files.readString(file, ISO_8859_1)).contains("hush", "Registers");
        assertThat(String.join("\n", CrashFile.read(file).lines()))
                .contains("SIGSEGV", "Problematic frame", "Crasher.main", "siginfo")
                .doesNotContain("hush", "Registers", "Top of Stack", "JAVA_TOOL_OPTIONS");
    }

    static final class Crasher {
        private Crasher() {}

        public static void main(String[] arguments) throws ReflectiveOperationException {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            var field = type.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            type.getMethod("putLong", long.class, long.class).invoke(field.get(null), 0, 0);
        }
    }
}
