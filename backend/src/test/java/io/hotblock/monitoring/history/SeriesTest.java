package io.hotblock.monitoring.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SeriesTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:01Z");

    private static Sample reads(long requests) {
        return new Sample(2000, requests, 0, requests * 4096, requests * 1024, 0, requests * 50, 0, 100, 10, 0);
    }

    private static int storedBytes(Series series) throws IOException {
        var bytes = new ByteArrayOutputStream();
        series.write(new DataOutputStream(bytes));
        return bytes.size();
    }

    @Test
    void agreesWithPlainSumsThroughIdleStretchesAndOutages() {
        var dice = new Random(1);
        var series = new Series(Span.HOUR);
        var expected = new TreeMap<Instant, Sample>();
        Instant time = START;
        for (int i = 0; i < 5000; i++) {
            time = time.plusSeconds(dice.nextInt(300) == 0 ? 90 : 2);
            Sample sample = reads(dice.nextInt(40) == 0 ? dice.nextInt(1000) : 0);
            series.add(time, sample);
            expected.merge(Instant.ofEpochSecond(time.getEpochSecond() / 20 * 20), sample, Sample::followedBy);
        }
        assertThat(series.points(time))
                .isEqualTo(expected.tailMap(expected.lastKey().minusSeconds(3600)).entrySet().stream()
                        .map(step -> Point.of(step.getKey(), step.getValue()))
                        .toList());
    }

    @Test
    void anIdleTimeThatIsFilledInLaterLooksTheSame() {
        var dice = new Random(2);
        for (Span span : Span.values()) {
            var eager = new Series(span);
            var lazy = new Series(span);
            Instant time = START.minusSeconds(1);
            for (int burst = 0; burst < 40; burst++) {
                Instant from = time;
                for (int left = 1 + dice.nextInt(dice.nextBoolean() ? 20 : 4000); left > 0; left--) {
                    eager.add(time.plusSeconds(1), reads(0));
                    time = time.plusSeconds(2);
                }
                lazy.addIdle(from, time, reads(5));
                eager.add(time.plusSeconds(1), reads(burst + 1));
                lazy.add(time.plusSeconds(1), reads(burst + 1));
                time = time.plusSeconds(2);
                assertThat(lazy.points(time)).isEqualTo(eager.points(time));
            }
        }
    }

    @Test
    void staysBoundedAndIdleCostsOneEntry() throws IOException {
        var busy = new Series(Span.WEEK);
        var idle = new Series(Span.WEEK);
        for (int minute = 0; minute < 60 * 24 * 30; minute++) {
            busy.add(START.plus(Duration.ofMinutes(minute)), reads(1));
            idle.add(START.plus(Duration.ofMinutes(minute)), reads(0));
        }
        assertThat(storedBytes(busy)).isLessThan(36_000);
        assertThat(storedBytes(idle)).isLessThan(200);
    }

    @Test
    void followsAClockThatIsSetBack() {
        var series = new Series(Span.LIVE);
        series.add(START.plus(Duration.ofDays(365)), reads(8));
        series.add(START, reads(2));
        assertThat(series.points(START)).extracting(Point::readIops).containsExactly(1.0);
    }
}
