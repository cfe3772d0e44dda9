package io.hotblock.monitoring.health;

import static io.hotblock.monitoring.health.Reports.reading;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.hotblock.monitoring.health.HealthView.Concern;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The drive of these tests holds 1 TB, and has taken 51.2 TB in 100 days for 10% of its life. */
class EnduranceTest {
    private static final long TB = 1_000_000_000_000L;
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private static Instant day(int number) {
        return START.plus(Duration.ofDays(number));
    }

    private static SmartHistory read(SmartHistory last, int day, String... changes) {
        return SmartHistory.after(last, day(day), reading("nvme", changes), 70);
    }

    private static HealthView view(SsdRating rating, SmartHistory history) {
        return new HealthView(
                UUID.randomUUID(), "/ssd", null, null, null, null, Endurance.of(TB, rating, history), List.of(), "");
    }

    @Test
    void infersTheRatingFromWear() {
        Endurance ssd = Endurance.of(TB, null, read(null, 0));
        assertThat(ssd.ratingSource()).isEqualTo("inferred");
        assertThat(ssd.ratedBytes()).isEqualTo(512e12);
        assertThat(ssd.ratedDriveWritesPerDay()).isCloseTo(0.28, within(0.001));
        assertThat(ssd.driveWritesPerDay()).isEqualTo(0.512);
        assertThat(ssd.wearsOutAt()).isEqualTo(day(900));

        Endurance young = Endurance.of(TB, null, read(null, 0, "used\": 10", "used\": 1"));
        assertThat(young.ratingSource()).isEqualTo("unknown");
        assertThat(young.wearsOutAt()).isNull();
    }

    @Test
    void whicheverOfRatingAndWearEndsFirstCounts() {
        Endurance modest = Endurance.of(TB, new SsdRating(102.4, null, null), read(null, 0));
        assertThat(modest.usedPercent()).isEqualTo(50);
        assertThat(modest.wearsOutAt()).isEqualTo(day(100));
        Endurance boastful = Endurance.of(TB, new SsdRating(null, 3.0, 5), read(null, 0));
        assertThat(boastful.ratedDriveWritesPerDay()).isEqualTo(3);
        assertThat(boastful.wearsOutAt()).isEqualTo(day(900));
    }

    @Test
    void thePaceIsThatOfTheLastThirtyDays() {
        SmartHistory history = read(null, 0);
        for (int day = 1; day <= 40; day++) {
            history = read(history, day, "100000000", "120000000");
            if (day == 2) {
                assertThat(history.writtenBytesPerDay()).contains(5.12e12);
                assertThat(HealthThresholds.wear(
                                "/ssd", Endurance.of(TB, new SsdRating(200.0, null, null), history), true, day(2)))
                        .map(Concern::message)
                        .contains(
                                "The SSD /ssd has used 30% of its endurance. At its present pace it wears out on 2030-01-30.");
            }
        }
        assertThat(history.writtenBytesPerDay()).contains(0.0);
        assertThat(Endurance.of(TB, null, history).wearsOutAt()).isNull();
        assertThat(read(history, 41, "NVME-1", "NVME-2").writtenBytesPerDay()).contains(0.512e12);
    }

    @Test
    void heatAndFreshErrorsClearThemselves() {
        SmartHistory hot = read(read(null, 0), 1, ": 45", ": 77", "errors\": 0", "errors\": 1");
        assertThat(hot.hot()).isTrue();
        assertThat(read(hot, 2, ": 45", ": 75").hot()).isTrue();
        SmartHistory cool = read(hot, 2, ": 45", ": 74", "errors\": 0", "errors\": 1");
        assertThat(cool.hot()).isFalse();
        assertThat(HealthThresholds.errors("/ssd", cool, 0, day(7))).isPresent();
        assertThat(HealthThresholds.errors("/ssd", cool, 0, day(9))).isEmpty();
    }

    @Test
    void warnsOfLowEnduranceAndOfLikeSides() {
        HealthView weak = view(null, read(null, 0));
        assertThat(SsdWarnings.lowEndurance(weak).orElseThrow().detail()).contains("0.28 drive writes");
        assertThat(SsdWarnings.lowEndurance(view(new SsdRating(null, 1.0, 5), null)))
                .isEmpty();
        assertThat(SsdWarnings.lowEndurance(view(null, null))).isEmpty();

        assertThat(SsdWarnings.together(weak, view(null, read(null, 0, "100000000", "105000000")), false))
                .isPresent();
        assertThat(SsdWarnings.together(weak, view(null, read(null, 0, "used\": 10", "used\": 40")), true))
                .isEmpty();
        assertThat(SsdWarnings.together(view(null, null), view(null, null), true))
                .isPresent();
        assertThat(SsdWarnings.together(view(null, null), view(null, null), false))
                .isEmpty();
    }
}
