package io.hotblock.monitoring.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hotblock.monitoring.health.SurfaceScan.ScanSegment;
import io.hotblock.monitoring.health.SurfaceScan.UnreadableRange;
import io.hotblock.monitoring.health.Verdict.Figures;
import io.hotblock.monitoring.health.Verdict.Grade;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** The reasoning of scans and qualifications, without a disk. */
class MeasuringTest {
    private static final long GIB = 1L << 30;
    private static final long SIZE = 20 * GIB + 512;

    private static SurfaceReader sweep(boolean quick, List<UnreadableRange> suspects, long badFrom, long badTo) {
        SurfaceReader.Surface surface = (offset, length) -> {
            if (offset < badTo && offset + length > badFrom) {
                throw new IOException("Input/output error");
            }
            return offset + length <= SIZE;
        };
        var reader = new SurfaceReader(surface, SIZE, quick, suspects, (progress, tookNanos, failed) -> {});
        while (reader.hasNext()) {
            reader.next();
        }
        return reader;
    }

    @Test
    void aScanNarrowsDownWhatIsUnreadableAndAQuickOneChecksThatAgain() {
        long bad = GIB - 200_000;
        SurfaceReader full = sweep(false, List.of(), bad, bad + 70_000);
        assertThat(full.isComplete()).isTrue();
        assertThat(full.unreadable()).singleElement().satisfies(range -> {
            assertThat(range.offsetBytes()).isBetween(bad - 65_536, bad);
            assertThat(range.endBytes()).isBetween(bad + 70_000, bad + 70_000 + 65_536);
        });
        assertThat(full.segments())
                .hasSize(200)
                .allSatisfy(segment -> assertThat(segment.readBytes() + segment.unreadableBytes())
                        .isEqualTo(segment.lengthBytes()));
        assertThat(full.segments().stream().mapToLong(ScanSegment::lengthBytes).sum())
                .isEqualTo(SIZE);

        SurfaceReader quick = sweep(true, List.of(), bad, bad + 70_000);
        assertThat(quick.segments()).hasSize(200).allMatch(segment -> segment.readBytes() == 16 << 20);
        assertThat(sweep(true, full.unreadable(), bad, bad + 70_000).unreadable())
                .isEqualTo(full.unreadable());
        assertThat(sweep(true, full.unreadable(), 0, 0).unreadable()).isEmpty();
    }

    @Test
    void aScanSparesADeadDisk() {
        SurfaceReader reader = sweep(false, List.of(), 0, SIZE);
        assertThat(reader.isComplete()).isFalse();
        assertThat(reader.unreadable()).containsExactly(new UnreadableRange(0, 64 << 20));
    }

    @Test
    void aScanRestsOnlyWhileHostsUseTheDisk() {
        long second = 1_000_000_000;
        var requests = new AtomicLong(5);
        var throttle = new ScanThrottle(requests::get, 0);
        assertThat(throttle.restNanos(100, second)).isZero();
        requests.incrementAndGet();
        assertThat(throttle.restNanos(100, 2 * second)).isEqualTo(900);
        assertThat(throttle.restNanos(100, 3 * second)).isEqualTo(900);
        assertThat(throttle.restNanos(100, 5 * second)).isZero();
    }

    @Test
    void steadyStateBoundsBothRangeAndSlope() {
        assertThat(SteadyState.isReached(List.of(100.0, 100.0, 100.0, 100.0))).isFalse();
        assertThat(SteadyState.isReached(List.of(900.0, 100.0, 109.0, 91.0, 100.0, 100.0)))
                .isTrue();
        assertThat(SteadyState.isReached(List.of(100.0, 111.0, 89.0, 100.0, 100.0)))
                .isFalse();
        assertThat(SteadyState.isReached(List.of(104.0, 102.0, 100.0, 98.0, 96.0)))
                .isTrue();
        assertThat(SteadyState.isReached(List.of(106.0, 103.0, 100.0, 97.0, 94.0)))
                .isFalse();
    }

    @Test
    void theWeakestFigureDecides() {
        Verdict strong = Verdict.of(new Figures(50_000, 45_000, true, 90_000, 200, 9000), true, 60);
        assertThat(strong.grade()).isEqualTo(Grade.GOOD);
        assertThat(strong.leaveFreePercent()).isZero();
        assertThat(strong.notes()).isEmpty();
        Verdict fading = Verdict.of(new Figures(80_000, 1500, true, 90_000, 200, 9000), false, 5);
        assertThat(fading.grade()).isEqualTo(Grade.POOR);
        assertThat(fading.leaveFreePercent()).isEqualTo(30);
        assertThat(fading.notes()).hasSize(2);
        assertThat(Verdict.of(new Figures(50_000, 45_000, true, 90_000, 200, 150), true, 60)
                        .grade())
                .isEqualTo(Grade.FAIR);
    }

    @Test
    void fioIsBelievedOnlyWhenItEndsWell() {
        String report = """
                {"jobs": [{"error": 0,
                  "read": {"iops": 300, "bw_bytes": 3000, "lat_ns": {"mean": 1000}, "clat_ns": {"percentile": {"99.000000": 9000}}},
                  "write": {"iops": 100, "bw_bytes": 1000, "lat_ns": {"mean": 5000}}}]}
                """;
        assertThat(Fio.parse(0, "note: something\n" + report)).isEqualTo(new Qualification.Speed(400, 4000, 2, 9));
        assertThatThrownBy(() -> Fio.parse(1, "fio: No space left\n" + report)).hasMessageContaining("No space left");
        assertThatThrownBy(() -> Fio.parse(0, "\nfio: terminating on signal 15\n" + report))
                .hasMessageContaining("signal 15");
        assertThatThrownBy(() -> Fio.parse(137, "")).hasMessageContaining("status 137");
    }
}
