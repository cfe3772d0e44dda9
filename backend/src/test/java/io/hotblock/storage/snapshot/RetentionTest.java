package io.hotblock.storage.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.hotblock.engine.Reply.SnapshotStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RetentionTest {
    private static final Instant START = Instant.parse("2030-12-01T00:00:00Z");

    private static SnapshotStatus at(Instant time) {
        return new SnapshotStatus(
                UUID.randomUUID(),
                time.toString(),
                "schedule",
                time.toEpochMilli(),
                512,
                null,
                0,
                false,
                false,
                List.of());
    }

    private static List<SnapshotStatus> kept(Retention keep, List<SnapshotStatus> all) {
        Set<SnapshotStatus> surplus = new HashSet<>(keep.surplus(all));
        return all.stream().filter(snapshot -> !surplus.contains(snapshot)).toList();
    }

    /** The rule said another way: group by the period's text, and take the last of each of the last groups. */
    private static Stream<SnapshotStatus> newestOfEach(
            List<SnapshotStatus> all, DateTimeFormatter period, int length, int count) {
        var newest = new TreeMap<String, SnapshotStatus>();
        all.forEach(snapshot -> newest.put(
                period.format(Instant.ofEpochMilli(snapshot.createdAt()).atOffset(ZoneOffset.UTC))
                        .substring(0, length),
                snapshot));
        return newest.descendingMap().values().stream().limit(count);
    }

    @Test
    void hourlySnapshotsThinOutIntoDaysWeeksAndMonths() {
        List<SnapshotStatus> all = IntStream.rangeClosed(0, 39 * 24 + 1)
                .mapToObj(hour -> at(START.plusSeconds(hour * 3600L)))
                .toList();
        assertThat(kept(new Retention(2, 2, 3, 2), all))
                .extracting(SnapshotStatus::name)
                .containsExactly(
                        "2030-12-29T23:00:00Z",
                        "2030-12-31T23:00:00Z",
                        "2031-01-05T23:00:00Z",
                        "2031-01-08T23:00:00Z",
                        "2031-01-09T00:00:00Z",
                        "2031-01-09T01:00:00Z");
    }

    @Test
    void pruningAfterEachSnapshotKeepsWhatTheRuleAsksOfTheWholeHistory() {
        for (int seed = 0; seed < 300; seed++) {
            var dice = new Random(seed);
            var keep = new Retention(dice.nextInt(5), dice.nextInt(9), dice.nextInt(6), dice.nextInt(4));
            List<SnapshotStatus> all = new ArrayList<>();
            List<SnapshotStatus> left = new ArrayList<>();
            Instant now = START;
            for (int count = 1 + dice.nextInt(150); count > 0; count--) {
                now = now.plusSeconds(1 + dice.nextInt(dice.nextInt(20) == 0 ? 90 * 86_400 : 86_400));
                SnapshotStatus taken = at(now);
                all.add(taken);
                left.add(taken);
                left.removeAll(keep.surplus(left));
            }
            Set<SnapshotStatus> wanted = Stream.of(
                            all.stream().skip(Math.max(0, all.size() - Math.max(1, keep.last()))),
                            newestOfEach(all, DateTimeFormatter.ISO_DATE, 10, keep.daily()),
                            newestOfEach(all, DateTimeFormatter.ISO_WEEK_DATE, 8, keep.weekly()),
                            newestOfEach(all, DateTimeFormatter.ISO_DATE, 7, keep.monthly()))
                    .flatMap(part -> part)
                    .collect(Collectors.toSet());
            assertThat(left)
                    .as("seed %d", seed)
                    .containsExactlyInAnyOrderElementsOf(wanted)
                    .isEqualTo(kept(keep, all));
            assertThat(keep.surplus(left)).as("seed %d", seed).isEmpty();
        }
    }

    @Test
    void theSnapshotTakenLastStaysWhenTheClockWasSetBack() {
        SnapshotStatus ahead = at(START.plus(Duration.ofDays(4000)));
        assertThat(new Retention(null, 1, null, null).surplus(List.of(ahead, at(START))))
                .containsExactly(ahead);
    }
}
