package io.hotblock.monitoring.alert.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.storage.disk.Media;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class SlowDisksTest {
    private static final UUID FIRST = new UUID(0, 0);
    private static final UUID GROUP = UUID.randomUUID();
    private static final DiskActivity IDLE = new DiskActivity(0, 0, 0, 0, 0);

    private final Map<UUID, DiskActivity> totals = new HashMap<>();
    private Instant now = Instant.EPOCH;
    private SlowDisks judge = new SlowDisks(List.of(), now);
    private Media media = Media.HDD;

    /** Busy for half of a window, 32 requests deep. */
    private static DiskActivity work(double millisEach, long kibEach) {
        long requests = (long) (15_000 / millisEach);
        return new DiskActivity(requests, requests * kibEach * 1024, 15_000_000, 32 * 15_000_000L, 0);
    }

    /** Whether the first disk is slow after so many windows. */
    private boolean after(int windows, DiskActivity... disks) {
        for (int window = 0; window < windows; window++) {
            List<SlowDisks.Reading> readings = new ArrayList<>();
            for (int i = 0; i < disks.length; i++) {
                DiskActivity total = totals.merge(
                        new UUID(0, i),
                        disks[i],
                        (a, b) -> new DiskActivity(
                                a.requests() + b.requests(),
                                a.bytes() + b.bytes(),
                                a.busyMicros() + b.busyMicros(),
                                a.waitedMicros() + b.waitedMicros(),
                                0));
                readings.add(new SlowDisks.Reading(new UUID(0, i), GROUP, media, total));
            }
            now = now.plus(SlowDisks.WINDOW);
            judge.observe(readings, now);
        }
        return judge.isSlow(FIRST);
    }

    @Test
    void aDiskFarBehindItsPeersIsSlowOnceThatLasts() {
        assertThat(after(SlowDisks.SUSTAINED, work(50, 4), work(6, 4), work(7, 4)))
                .isFalse();
        assertThat(after(1, work(50, 4), work(6, 4), work(7, 4))).isTrue();
        assertThat(judge.verdict(FIRST).orElseThrow().requestMillis()).isEqualTo(50);
        assertThat(judge.isSlow(new UUID(0, 1))).isFalse();
    }

    @Test
    void largeRequestsBusyPeersAndSequentialPeersAreNoFault() {
        assertThat(after(10, work(200, 16_384), work(6, 4))).isFalse();
        assertThat(after(10, work(50, 4), work(40, 4))).isFalse();
        assertThat(after(10, work(18, 4), work(0.1, 4))).isFalse();
    }

    @Test
    void spinningUpAndPassingSpellsAreNoFault() {
        assertThat(after(10, new DiskActivity(1, 4096, 12_000_000, 12_000_000, 0)))
                .isFalse();
        for (int spell = 0; spell < 5; spell++) {
            assertThat(after(SlowDisks.SUSTAINED - 1, work(300, 4))).isFalse();
            assertThat(after(1, work(8, 4))).isFalse();
        }
    }

    @Test
    void aLoneDiskIsJudgedByItsMedia() {
        assertThat(after(10, work(40, 4))).isFalse();
        media = Media.SSD;
        assertThat(after(SlowDisks.SUSTAINED, work(40, 4))).isTrue();
    }

    @Test
    void aDiskThatEndsOnlyAFewRequestsIsJudgedToo() {
        assertThat(after(10, new DiskActivity(6, 6 * 4096, 30_000_000, 30_000_000, 0)))
                .isTrue();
    }

    @Test
    void aVerdictOutlastsIdlingAndHoveringAtTheLimit() {
        assertThat(after(10, work(110, 4))).isTrue();
        assertThat(after(10, work(90, 4))).isTrue();
        assertThat(after(100, IDLE)).isTrue();
        assertThat(after(SlowDisks.SUSTAINED, work(8, 4))).isFalse();
    }

    @Test
    void aVerdictFromBeforeARestartHoldsUntilItLapses() {
        judge = new SlowDisks(List.of(FIRST), now);
        assertThat(after(10, IDLE)).isTrue();
        now = now.plus(Duration.ofDays(1));
        assertThat(after(1, IDLE)).isFalse();
    }
}
