package io.hotblock.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.e2e.Trace.Range;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

class TracePlayerTest {
    @TempDir
    private Path folder;

    @Test
    void aSkewedTraceIsPlayedWithHits() throws Exception {
        Random dice = new Random(1);
        StringBuilder csv = new StringBuilder("time_us,op,offset,length\n");
        long readBytes = 0;
        for (int i = 0; i < 5000; i++) {
            boolean write = dice.nextInt(4) == 0;
            long offsetBytes = 512L * dice.nextInt(dice.nextInt(5) == 0 ? 4_000_000 : 4000);
            int lengthBytes = 512 * (1 + dice.nextInt(64));
            csv.append("%s,%s,%s,%s\n".formatted(i, write ? "W" : "R", offsetBytes, lengthBytes));
            readBytes += write ? 0 : lengthBytes;
        }
        Path path = folder.resolve("trace.csv.xz");
        try (var out = new XZOutputStream(Files.newOutputStream(path), new LZMA2Options(0))) {
            out.write(csv.toString().getBytes(UTF_8));
        }
        try (Appliance appliance = Appliance.start(folder)) {
            TracePlayer.Result result = TracePlayer.play(appliance, Trace.read(path), "database", 50, 8);
            assertThat(result.checkedBytes()).isEqualTo(readBytes);
            assertThat(result.readBytes()).isEqualTo(readBytes);
            assertThat(result.hitBytes()).isPositive().isLessThan(readBytes);
        }
    }

    @Test
    void aTraceIsReadAsItComesAndABadLineIsNamed() throws Exception {
        Path path = folder.resolve("trace.csv");
        Files.writeString(
                path, "\ufefftime_us, op, offset, length\r\n0, r, 100, 500\r\n\r\n1,W,1024,512\r\n2,R,4096,1");
        assertThat(Trace.read(path).footprint(request -> true))
                .containsExactly(new Range(0, 1536), new Range(4096, 4608));
        Files.writeString(path, "0,R,0,512\n1,X,0,512\n");
        assertThatThrownBy(() -> Trace.read(path)).hasMessageContaining("line 2");
    }

    @Test
    void theLedgerNoticesStaleMisplacedAndLostData() {
        Ledger ledger = new Ledger();
        byte[] stale = ledger.prepare(0, 1024);
        byte[] newest = ledger.prepare(0, 1024);
        ledger.record(0, newest);
        ledger.check(0, newest);
        assertThatThrownBy(() -> ledger.check(0, stale)).isInstanceOf(AssertionError.class);
        assertThatThrownBy(() -> ledger.check(512, newest)).isInstanceOf(AssertionError.class);
        assertThatThrownBy(() -> ledger.check(0, new byte[512])).isInstanceOf(AssertionError.class);
    }
}
