package io.hotblock.storage.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hotblock.monitoring.metrics.MetricLint;
import java.io.IOException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SnapshotSchedulesTest extends SnapshotFixture {
    private static final String SCHEDULE = DISK + "/snapshot-schedule";
    private static final int DAY_MINUTES = 24 * 60;

    private void scheduleDaily(String virtualDisk, int last) {
        box.put(
                        "/virtual-disks/" + virtualDisk + "/snapshot-schedule",
                        Map.of("everyMinutes", DAY_MINUTES, "keep", Map.of("last", last)))
                .ok();
    }

    /** Returns the name of the present day's. */
    private String awaitSnapshot() {
        String today =
                "schedule-" + LocalDate.ofInstant(now(), ZoneOffset.UTC).format(DateTimeFormatter.BASIC_ISO_DATE);
        return await().until(this::names, names -> names.stream().anyMatch(name -> name.startsWith(today))).stream()
                .filter(name -> name.startsWith(today))
                .findAny()
                .orElseThrow();
    }

    private String daysLater(int days) {
        box.advanceClock(Duration.ofDays(days));
        return awaitSnapshot();
    }

    private void awaitNames(String... names) {
        await().untilAsserted(() -> assertThat(names()).containsExactly(names));
    }

    @BeforeEach
    void leaveMidnight() {
        box.advanceClock(
                Duration.between(now(), now().truncatedTo(ChronoUnit.DAYS).plus(Duration.ofHours(25))));
    }

    @Test
    void oneIsTakenEachPeriodAndOnlyItsOwnArePruned() throws IOException {
        virtualDisk("vd");
        refused(box.get(SCHEDULE), "not-found");
        refused(box.put(SCHEDULE, Map.of("everyMinutes", 0, "keep", Map.of("last", 1))), "invalid-request");
        refused(box.put(SCHEDULE, Map.of("everyMinutes", 1, "keep", Map.of())), "invalid-request");
        refused(
                box.put(SCHEDULE, Map.of("everyMinutes", 1, "keep", Map.of("last", 1, "daily", -1))),
                "invalid-request");
        refused(box.put(SCHEDULE, Map.of("everyMinutes", 1)), "invalid-request");
        take("mine").ok();
        scheduleDaily("vd", 2);
        String locked = awaitSnapshot();
        lock(locked, now().plus(Duration.ofDays(20))).ok();
        daysLater(1);
        String third = daysLater(1);
        String fourth = daysLater(1);
        awaitNames("mine", locked, third, fourth);
        assertThat(text(get(SCHEDULE), "nextAt"))
                .isEqualTo(now().truncatedTo(ChronoUnit.DAYS)
                        .plus(Duration.ofDays(1))
                        .toString());

        deleteDataFolder();
        box.advanceClock(Duration.ofDays(20));
        box.start();
        succeeded(importPool("vd-pool"));
        assertThat(get(SCHEDULE).at("/keep/last").asInt()).isEqualTo(2);
        String afterDowntime = awaitSnapshot();
        awaitNames("mine", fourth, afterDowntime);

        await().untilAsserted(() -> assertThat(box.get("/actuator/prometheus").text())
                .contains(
                        "hotblock_snapshots{virtual_disk=\"vd\"} 3.0",
                        "hotblock_snapshot_schedule_failing{virtual_disk=\"vd\"} 0.0"));
        MetricLint.assertClean(box.get("/actuator/prometheus").text());
        box.delete(SCHEDULE).ok();
        assertThat(get(DISK).path("hasSnapshotSchedule").asBoolean()).isFalse();
        assertThat(names()).hasSize(3);
    }

    @Test
    void oneThatFailsOrIsOverdueRaisesAnAlert() {
        pool("p", hdd("hdd")).ok();
        carve("vd", "p", 160 * MIB).ok();
        scheduleDaily("vd", 2);
        awaitAlert("snapshot-schedule-failed", true);
        assertThat(text(get(SCHEDULE), "error")).contains("free");
        box.patch(DISK, Map.of("thin", true)).ok();
        awaitSnapshot();
        awaitAlert("snapshot-schedule-failed", false);

        // Without memory for its dirty cache it stays closed.
        succeeded(setCache("vd", writeBack(ssd("ssd", 128 * MIB))));
        writeDirty(1);
        System.setProperty("hotblock.cache.memory-bytes", "1000");
        box.restart();
        awaitAlert("snapshot-schedule-overdue", true);
    }
}
