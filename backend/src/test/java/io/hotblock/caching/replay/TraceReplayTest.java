package io.hotblock.caching.replay;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.hotblock.engine.Format.CacheSettings;
import io.hotblock.engine.Format.Geometry;
import io.hotblock.engine.PolicyReplay;
import io.hotblock.platform.problem.CommandFailure;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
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
        return replayWith(trace, new TraceOptions(device, null, null, null));
    }

    private static List<Long> figures(String trace, String deviceColumn, Long offsetUnit, Long lengthUnit)
            throws IOException {
        return figures(replayWith(trace.getBytes(UTF_8), new TraceOptions(null, deviceColumn, offsetUnit, lengthUnit)));
    }

    private static JsonNode replayWith(byte[] trace, TraceOptions options) throws IOException {
        var everyMiss = new Geometry(1 << 20, 4096, 1, 0);
        var settings = new CacheSettings("custom", everyMiss, 1L << 20, null, null, null, null, null, null, null);
        try (var replay = new PolicyReplay(settings, false)) {
            return TraceReplay.run("trace", new ByteArrayInputStream(trace), options, replay);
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
                "time,op,lba,sectors\n1,R,16,8\n2,W,128,16\n3,R,16,8\n",
                "Op;Offset (sectors);Size [KiB]\nR;16;4\nW;128;8\nR;16;4\n",
                // Alibaba
                "7,R,8192,4096,1577808000000001\n7,W,65536,8192,1577808000000002\n7,R,8192,4096,1577808000000003\n",
                // Tencent
                "1538323200,16,8,0,1063\n1538323200,128,16,1,1063\n1538323201,16,8,0,1063\n",
                "Timestamp,Offset,Size,IOType,VolumeID\n0,16,8,0,1063\n0,128,16,1,1063\n1,16,8,0,1063\n",
                // SPC
                "0,16,4096,R,0.000000,one,two\n0, 128, 8192, w, 0.25\n0,0,0,r,0.3\n0,16,4096,r,1.5,0x12\n",
                """
                fio version 2 iolog
                /dev/sdb add
                /dev/sdb open
                /dev/sdb read 8192 4096
                /dev/sdb wait 500 0
                /dev/sdb write 65536 8192
                /dev/sdb sync 0 0
                /dev/sdb trim 0 4096
                /dev/sdb close
                fio version 3 iolog
                12 /dev/sdb open
                30 /dev/sdb read 8192 4096
                """,
                "fio version 3 iolog\n1 /my disk read 8192 4096\n2 /my disk write 65536 8192\n3 /my disk read 8192 4096\n",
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
        assertThatThrownBy(() -> replay(trace, "db_0")).hasMessageContaining("web_0 web_1");

        String header = "Volume ID,op,offset,length\n";
        assertRefused(header + "a,R,%d,512\nb,R,0,512\n".formatted((1L << 52) - 512), "line 3: the devices together");
        String many = header + rows(5000, disk -> disk + ",R," + (30L << 40) + ",4096");
        assertThat(figures(many)).containsExactly(5000 * 4096L, 0L, 0L);
        assertThat(figures(replay(many.getBytes(UTF_8), "69"))).containsExactly(4096L, 0L, 0L);
        assertThatThrownBy(() -> replay(many.getBytes(UTF_8), "x")).hasMessageEndingWith("8 9 and 4990 more.");

        long edge = TraceDevices.STRETCH_BYTES;
        assertThat(figures(header + "a,W,0,512\nb,R,%d,8192\nc,R,0,4096\nb,R,%d,4096\n".formatted(edge - 4096, edge)))
                .containsExactly(16384L, 4096L, 512L);
    }

    private static String rows(int count, IntFunction<String> row) {
        return IntStream.range(0, count).mapToObj(row).collect(Collectors.joining("\n", "", "\n"));
    }

    @Test
    void asksBeforeItTakesSectorsForBytes() throws IOException {
        List<Long> noHits = List.of(100 * 4096L, 0L, 0L);
        String both = HEADER + rows(100, row -> row + ",R," + row * 8 + ",8");
        assertRefused(both, "trace: 100 of 100 lengths are under 512");
        assertThatThrownBy(() -> figures(both, null, null, 512L)).hasMessageContaining("--offset-unit 512");
        assertThat(figures(both, null, 512L, 512L)).isEqualTo(noHits);
        assertThat(figures(both, null, 1L, 1L).get(0)).isEqualTo(800);

        String offsets = rows(100, row -> row + ",R," + row * 8 + ",4096");
        assertRefused(offsets, "98 of 100 offsets are no multiple of 512");
        assertRefused(offsets + "op,offset,length\nR,0,512\n", "98 of 100 offsets");
        assertThat(figures(offsets, null, 512L, null)).isEqualTo(noHits);
        assertThatThrownBy(() -> figures(BLKPARSE, null, 512L, null)).hasMessageContaining("are for CSV");
    }

    @Test
    void asksBeforeItTakesSeveralDevicesForOne() throws IOException {
        String requests = rows(100, row -> "t" + row % 4 + ",R," + row / 4 * 4096 + ",4096");
        String trace = "Tenant,op,offset,length\n" + requests;
        assertRefused(trace, "column 1, \"tenant\", has only 4 values, so it may name devices");
        assertRefused(requests, "column 1 has only 4 values");
        assertThat(figures(trace, "Tenant", null, null).get(1)).isZero();
        assertThat(figures(requests, "1", null, null).get(1)).isZero();
        assertThat(figures(trace, "none", null, null).get(1)).isEqualTo(75 * 4096L);
        assertThat(figures("pid,op,offset,length\n" + requests).get(1)).isEqualTo(75 * 4096L);
        assertThatThrownBy(() -> figures(trace, "lun", null, null)).hasMessageContaining("none of its 4 columns");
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
        assertRefused("time,op,block,count\n" + ROWS, "line 1: \"time,op,block,count\" is not");
        assertRefused("1,R,8192,4096,90\n", "line 1:");
        assertRefused("4851300,1,524288,1,0\n", "line 1:");
        assertRefused("op,offset,length\n0,0,512\n", "line 2: the operation \"0\"");
        assertRefused("1538323200,16,8,0,1\n1538323200,16,8,2,1\n", "line 2: the operation \"2\" is neither 0 nor 1");
        assertRefused("fio version 4 iolog\n", "only versions 2 and 3");
        assertRefused("fio version 2 iolog\n/dev/sdb read 4096\n", "line 2: \"/dev/sdb read 4096\" is no action");
        assertRefused("time op block count\n" + ROWS.replace(',', ' '), "line 1:");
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
        int rows = 2 * ReadAheadStream.CHUNK_BYTES / row.length();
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

    @Test
    void unpacksATarOfOneFile() throws IOException {
        assertThat(figures(tgz("day/", "day/._01", "day/01"))).isEqualTo(FIGURES);
        assertThatThrownBy(() -> figures(tgz("a.csv", "b.csv"))).hasMessageContaining("tar -xOf");
    }

    private static byte[] tgz(String... names) throws IOException {
        var file = new ByteArrayOutputStream();
        try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(file))) {
            for (String name : names) {
                byte[] content = name.endsWith("/") ? new byte[0] : ROWS.getBytes(UTF_8);
                var entry = new TarArchiveEntry(name);
                entry.setSize(content.length);
                tar.putArchiveEntry(entry);
                tar.write(content);
                tar.closeArchiveEntry();
            }
        }
        return file.toByteArray();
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
        var settings = new CacheSettings("adaptive", null, 50L << 30, null, null, null, null, null, null, null);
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
