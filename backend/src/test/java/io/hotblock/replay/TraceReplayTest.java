package io.hotblock.replay;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.hotblock.engine.CacheSettings;
import io.hotblock.engine.Geometry;
import io.hotblock.engine.PolicyReplay;
import io.hotblock.problem.CommandFailure;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class TraceReplayTest {
    private static final String HEADER = "time_us,op,offset,length\n";
    private static final String ROWS = "1,R,8192,4096\n2,W,65536,8192\n3,R,8192,4096\n";

    /** Bytes read, hit and written in {@link #ROWS}. */
    private static final List<Long> FIGURES = List.of(8192L, 4096L, 8192L);

    private static final String BLKPARSE = """
            Input file sdb.blktrace.0 added
              8,16   0        1     0.000000000     0  C   R 999 + 8 [0]
              8,16   0        2     0.000001000    77  A   R 16 + 8 <- (8,17) 8
              8,16   0        3     0.000002000    77  Q   R 16 + 8 [Web Content]
              8,16   0        4     0.000003000    77  G   R 16 + 8 [Web Content]
              8,16   0        5     0.000004000    77  D   R 16 + 8 (    1000) [Web Content]
              8,16   0        6     0.000005000    77  Q FWFS 128 + 16 [jbd2]
              8,16   0        7     0.000006000    77  D  WS 128 + 16 [jbd2]
              8,16   0        8     0.000007000    77  Q FWS [jbd2]
              8,16   0        9     0.000008000    77  D  FN [jbd2]
              8,16   0       10     0.000009000     0  C FWS 0 [0]
              8,16   0       11     0.000010000    77  Q  DS 4096 + 2048 [fstrim]
              8,16   0        0     0.000011000     0  m   N bfq77 insert_request
              8,16   0       12     0.000012000    77  D   R 36 (12 00 00 00 24 00 ..) [smartd]
              8,16   0       13     0.000013000    77  U   N [jbd2] 1
              8,16   0       14     0.000014000    77  Q  RA 16 + 8 [cat]
              8,16   0       15     0.000015000    77  D  RA 16 + 8 [cat]
            CPU0 (sdb):
             Reads Queued:           2,        8KiB\t Writes Queued:           3,     1032KiB
             IO unplugs:             1        \t Timer unplugs:           0

            Throughput (R/W): 0KiB/s / 0KiB/s
            Events (sdb): 16 entries
            """;

    private static JsonNode replay(byte[] trace, String device) throws IOException {
        var everyMiss = new Geometry(1 << 20, 4096, 1, 0);
        var settings = new CacheSettings("custom", everyMiss, 1L << 20, null, null, null, null, null, null);
        try (var replay = new PolicyReplay(settings, false)) {
            return TraceReplay.run("trace", new ByteArrayInputStream(trace), device, replay);
        }
    }

    private static List<Long> figures(JsonNode report) {
        return List.of(
                report.get("readBytes").asLong(),
                report.get("readHitBytes").asLong(),
                report.get("writeBytes").asLong());
    }

    private static List<Long> figures(byte[] trace) throws IOException {
        return figures(replay(trace, null));
    }

    private static List<Long> figures(String trace) throws IOException {
        return figures(trace.getBytes(UTF_8));
    }

    private static void assertRefused(String trace, String message) {
        assertThatThrownBy(() -> figures(trace))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                HEADER + ROWS,
                ROWS,
                "\ufeff" + HEADER + "1,R,8192,4096\r\n\r\n2,W,65536,8192\r3,R,8192,4096",
                "sep=;\nMy trace;;\n\"Length\"; Note ;OP;Offset (bytes)\n4096;\"a;\"\"b\";read;8192\n;;;\n8192;;w; 65536 \n4096;c;\"R\";8192\n",
                "op\toffset\tlength\nR\t8,192\t4096.0\nW\t65 536\t8.192\nR\t8192\t4096\nR\t0\t0\n",
                "# length,offset,op\n4096,8192,R\n#4096,0,R\n8192,65536,W\n4096,8192,R\n",
                HEADER + "#N/A,R,8192,4096\n2,W,65536,8192\n\ufeffop,length,offset\nR,4096,8192\n",
                "time op offset length\n1  R  8192 4096\n2  W 65536 8192\n3  R  8192 4096\n",
                "A title,,\n1,web,0,Read,8192,4096,9\n2,web,0,Write,65536,8192,9\n3,WEB,0,Read,8192,4096,9\n",
                """
                Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime
                1,web,0,Read,8192,4096,9
                2,web,0,Write,65536,8192,9
                3,web,0,Read,8192,4096,9
                """,
                BLKPARSE
            })
    void readsTheSameRequestsHoweverTheyAreSaved(String trace) throws IOException {
        assertThat(figures(trace)).isEqualTo(FIGURES);
        assertThat(figures(("\ufeff" + trace).getBytes(UTF_16LE))).isEqualTo(FIGURES);
        assertThat(figures(("\ufeff" + trace).getBytes(UTF_16BE))).isEqualTo(FIGURES);
    }

    @Test
    void blkparseFallsBackToIssuesAndThenToCompletions() throws IOException {
        String issues = BLKPARSE.replaceAll(".* Q .*\n", "");
        assertThat(figures(issues)).isEqualTo(FIGURES);
        assertThat(replay(issues.getBytes(UTF_8), null).get("traceFormat").asString())
                .contains("D events");
        assertThat(figures(issues.replaceAll(".* D .*\n", ""))).containsExactly(4096L, 0L, 0L);
    }

    @Test
    void keepsDevicesApartOrChoosesOne() throws IOException {
        byte[] trace = "1,web,0,Read,0,4096,9\n2,web,1,Read,0,4096,9\n3,web,1,Read,0,4096,9\n".getBytes(UTF_8);
        assertThat(figures(trace)).containsExactly(12288L, 4096L, 0L);
        assertThat(replay(trace, null).get("devices")).map(JsonNode::asString).containsExactly("web_0", "web_1");
        assertThat(figures(replay(trace, "web_1"))).containsExactly(8192L, 4096L, 0L);
        assertThatThrownBy(() -> replay(trace, "db_0")).hasMessageContaining("web_0 and web_1");

        String header = "device,op,offset,length\n";
        assertRefused(header + "a,R,%d,512\nb,R,0,512\n".formatted(1L << 46), "line 3: several devices");
        String many = header
                + IntStream.range(0, 70).mapToObj(disk -> disk + ",R,0,512\n").collect(Collectors.joining());
        assertRefused(many, "line 66: the trace has more than 64 devices");
        assertThat(figures(replay(many.getBytes(UTF_8), "69"))).containsExactly(512L, 0L, 0L);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "4,X,0,512|the operation \"X\"",
                "4,R,-512,512|the offset \"-512\"",
                "4,R,1.07E+09,512|the offset \"1.07E+09\"",
                "4,R,0,512.000|the length \"512.000\" may have decimals or thousands",
                "4,R,0,|the length is missing",
                "4,R,0|4 fields were expected, and it has 3",
                "4,R,8,192,512|4 fields were expected, and it has 5",
                "4,R,\"0,512|a quoted field",
                "4,R,0,4294967296|the request is 4 GiB or longer",
                "4,R,4503599627370496,1|the request ends beyond 4 PiB",
                "4,R,99999999999999999999,1|the offset \"99999999999999999999\" is too large"
            })
    void namesABadRow(String row, String cause) {
        assertRefused(HEADER + ROWS + "\r\n" + row + "\n" + ROWS, "trace, line 6: " + cause);
    }

    @Test
    void refusesWhatItCouldOnlyGuessAt() {
        assertRefused("time,op,lba,sectors\n" + ROWS, "line 1: \"time,op,lba,sectors\" is not");
        assertRefused("time op lba sectors\n" + ROWS.replace(',', ' '), "line 1:");
        assertRefused("0,X,0,512\n" + ROWS, "line 1:");
        assertRefused("op,offset,size,length\nR,0,1,512\n", "mean the same");
        assertRefused("\0\1\2", "line 1: it is not text");
        assertRefused(HEADER + "1".repeat(3 << 20), "line 2: it is longer than 64 KiB");
        assertRefused(HEADER, "no reads or writes");
        assertRefused("", "no reads or writes");
        assertRefused(BLKPARSE + "8,16 0 16 0.1 77 Q R 16 + 8", "line 24: the event does not end");
        assertRefused(BLKPARSE + "8,16 0 16", "line 24: \"8,16 0 16\" is not in blkparse's");
    }

    @Test
    void losesNothingWhereChunksMeet() throws IOException {
        String row = "1,R,0,512\r\n";
        int rows = 2 * Chunks.CHUNK_BYTES / row.length();
        for (int shift = 0; shift < row.length(); shift++) {
            assertRefused(" ".repeat(shift) + row.repeat(rows) + "bad", "line %d:".formatted(rows + 1));
        }
        assertThat(figures(row.repeat(rows)).get(0)).isEqualTo(512L * rows);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "xz", "bzip2", "zstd"})
    void unpacksJoinedStreamsAndNoticesACut(String kind) throws IOException {
        var file = new ByteArrayOutputStream();
        for (String part : List.of(HEADER, ROWS)) {
            try (OutputStream packer = new CompressorStreamFactory().createCompressorOutputStream(kind, file)) {
                packer.write(part.getBytes(UTF_8));
            }
        }
        assertThat(figures(file.toByteArray())).isEqualTo(FIGURES);
        for (int length : new int[] {14, file.size() - 20, file.size() - 1}) {
            assertThatThrownBy(() -> figures(Arrays.copyOf(file.toByteArray(), length)))
                    .hasMessageContaining("archive is cut short");
        }
    }

    @Test
    void unpacksAZipOfOneFile() throws IOException {
        assertThat(figures(zip("traces/", "traces/a.csv", "__MACOSX/._a.csv"))).isEqualTo(FIGURES);
        assertThatThrownBy(() -> figures(zip("a.csv", "b.csv"))).hasMessageContaining("several files");
        assertThatThrownBy(() -> figures(zip())).hasMessageContaining("no file");
        assertThatThrownBy(() -> figures(Arrays.copyOf(zip("a.csv"), 50))).hasMessageContaining("cut short");
    }

    private static byte[] zip(String... names) throws IOException {
        var file = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(file)) {
            for (String name : names) {
                zip.putNextEntry(new ZipEntry(name));
                zip.write(name.endsWith("/") ? new byte[0] : ROWS.getBytes(UTF_8));
            }
        }
        return file.toByteArray();
    }

    @Test
    void foreseesTheIndexOfALargeCache() {
        var settings = new CacheSettings("adaptive", null, 50L << 30, null, null, null, null, null, null);
        try (var replay = new PolicyReplay(settings, false)) {
            assertThat(IndexMemory.neededBytes(settings))
                    .isCloseTo(replay.report().get("memoryBytes").asLong(), withinPercentage(2));
        }
    }

    @Test
    void refusesAnIndexThatDoesNotFit() {
        assertThatCode(() -> IndexMemory.check(512L << 20, 1L << 30)).doesNotThrowAnyException();
        assertThatThrownBy(() -> IndexMemory.check(1L << 30, 1L << 30))
                .hasMessageContaining("1024 MiB of memory, and 768 MiB");
        assertThatThrownBy(() -> IndexMemory.check(1L << 60)).isInstanceOf(CommandFailure.class);
    }
}
