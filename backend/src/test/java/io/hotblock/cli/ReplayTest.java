package io.hotblock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ReplayTest {
    private static final String CUSTOM = "--cache-size=8MiB --io-type=custom --block-bytes=1MiB --populate-on-write=0 ";

    private Path trace;

    /** Four passes over the same 2 MiB. */
    @BeforeEach
    void writeTrace(@TempDir Path folder) throws IOException {
        trace = Files.writeString(
                folder.resolve("trace"),
                IntStream.range(0, 2048)
                        .mapToObj(request -> "%d,R,%d,4096\n".formatted(request, request % 512 * 4096))
                        .collect(Collectors.joining()));
    }

    private String replay(int expectedStatus, String flags) {
        var output = new StringWriter();
        var writer = new PrintWriter(output, true);
        String[] arguments = Stream.concat(Stream.of("replay", "--trace=" + trace), Stream.of(flags.split(" ", -1)))
                .toArray(String[]::new);
        int status = HotblockCommand.commandLine().setOut(writer).setErr(writer).execute(arguments);
        assertThat(status).as(output.toString()).isEqualTo(expectedStatus);
        return output.toString();
    }

    private JsonNode report(String flags) {
        String output = replay(0, flags + " --json");
        // A progress bar comes first when the tests run at a terminal.
        return JsonMapper.shared().readTree(output.substring(output.indexOf('{')));
    }

    @Test
    void theFlagsReachThePolicy() {
        JsonNode first = report(CUSTOM + "--sub-block-bytes=4k --populate-on-read=1");
        assertThat(first.get("readBytes").asLong()).isEqualTo(8 << 20);
        assertThat(first.get("ssdWriteBytes").asLong()).isEqualTo(2 << 20);
        assertThat(first.get("hitRatio").asDouble()).isEqualTo(0.75);
        assertThat(report(CUSTOM + "--sub-block-bytes=4k --populate-on-read=0")
                        .get("hitRatio")
                        .asDouble())
                .isZero();
        JsonNode bypassed = report(CUSTOM + "--sub-block-bytes=4k --populate-on-read=1 --sequential-bypass-bytes=1MiB");
        assertThat(bypassed.get("ssdWriteBytes").asLong()).isLessThan(2 << 20);
    }

    @Test
    void summarizesAndAdvises() {
        assertThat(replay(0, "--cache-size=8MiB --advise"))
                .contains("8.0 MiB, adaptive", "8.0 MiB in 2,048 requests", "simulated", "web-service")
                .containsPattern("Recommended +\\d");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--cache-size=500|from 1 MiB to 4 TiB",
                "--cache-size=5XB|is not a size",
                "--cache-size=1.5|add a unit",
                "--cache-size=99999PB|too large",
                "--cache-size=1G --io-type=fast|must be one of adaptive",
                "--cache-size=1G --block-bytes=1M|only with --io-type custom",
                CUSTOM + "--populate-on-read=1|custom needs",
                CUSTOM + "--sub-block-bytes=3k --populate-on-read=1|sub-block size must be 4, 8",
                CUSTOM + "--sub-block-bytes=4k --populate-on-read=256|from 0 to 255"
            })
    void explainsABadFlag(String flags, String message) {
        assertThat(replay(2, flags).lines().findFirst().orElseThrow()).contains(message);
    }

    @Test
    void explainsABadFileWithoutPassingOnItsEscapes() throws IOException {
        Files.writeString(trace, "1,R,0,512\n2,\033[2J,0,512\n");
        assertThat(replay(1, "--cache-size=1G"))
                .contains("line 2", "\\u001b[2J")
                .doesNotContain("\033[2J");
        Files.delete(trace);
        assertThat(replay(1, "--cache-size=1G")).contains("no such file");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "4096|4096", "1.5 TB|1500000000000", "1,5 tb|1500000000000", "500GiB|536870912000",
                "1,500 GB|1500000000000", "2m|2097152", "1 048 576 bytes|1048576", ".5k|512"
            })
    void readsSizesAsTyped(String text, long bytes) {
        assertThat(new ByteSize().convert(text)).isEqualTo(bytes);
    }

    @Test
    void theProgressBarShowsTheShareReadAndLeavesNothing() throws IOException {
        var terminal = new StringWriter();
        try (InputStream bar = new ProgressBar(Files.newInputStream(trace), 4096, new PrintWriter(terminal))) {
            assertThat(bar.read(new byte[1024])).isEqualTo(1024);
        }
        assertThat(terminal.toString())
                .contains("[#######---", " 25%", "1.0 KiB read")
                .endsWith("\r\033[K");
    }
}
