package io.hotblock.storage.snapshot;

import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.problem.Refusal;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which snapshots to keep: the {@code last} so many, and the newest one of each of the latest so many days, weeks and
 * months that have any. One snapshot can count for all four. Days are in UTC, and weeks begin on Monday. Since periods
 * without a snapshot do not count, time alone never deletes one.
 */
public record Retention(
        @Nullable @Min(0) @Max(Retention.MOST) Integer last,
        @Nullable @Min(0) @Max(Retention.MOST) Integer daily,
        @Nullable @Min(0) @Max(Retention.MOST) Integer weekly,
        @Nullable @Min(0) @Max(Retention.MOST) Integer monthly) {

    static final int MOST = 1000;

    public Retention {
        last = Objects.requireNonNullElse(last, 0);
        daily = Objects.requireNonNullElse(daily, 0);
        weekly = Objects.requireNonNullElse(weekly, 0);
        monthly = Objects.requireNonNullElse(monthly, 0);
    }

    /** The least that keeps one of these for each day that has any. */
    public static Retention covering(List<SnapshotStatus> snapshots) {
        long days = snapshots.stream().map(Retention::dayOf).distinct().count();
        return new Retention(1, (int) Math.min(days, MOST), 0, 0);
    }

    /** Refuses one that keeps nothing, blaming {@code field}. */
    public Retention checked(String field) {
        if (last <= 0 && daily <= 0 && weekly <= 0 && monthly <= 0) {
            throw Refusal.invalid(field, "Keep at least one snapshot: the last, or a daily, weekly or monthly one.");
        }
        return this;
    }

    /** Those that it does not keep, in their order. The newest always stays. */
    public List<SnapshotStatus> surplus(List<SnapshotStatus> oldestFirst) {
        Set<UUID> kept = new HashSet<>();
        keep(oldestFirst, Math.max(1, last), SnapshotStatus::id, kept);
        keep(oldestFirst, daily, Retention::dayOf, kept);
        keep(oldestFirst, weekly, snapshot -> dayOf(snapshot).with(DayOfWeek.MONDAY), kept);
        keep(oldestFirst, monthly, snapshot -> YearMonth.from(dayOf(snapshot)), kept);
        return oldestFirst.stream()
                .filter(snapshot -> !kept.contains(snapshot.id()))
                .toList();
    }

    /** Goes by the order in which they were taken, which a clock that is set does not change. */
    private static void keep(
            List<SnapshotStatus> oldestFirst, int periods, Function<SnapshotStatus, ?> periodOf, Set<UUID> kept) {
        Set<Object> seen = new HashSet<>();
        for (int place = oldestFirst.size() - 1; place >= 0 && seen.size() < periods; place--) {
            if (seen.add(periodOf.apply(oldestFirst.get(place)))) {
                kept.add(oldestFirst.get(place).id());
            }
        }
    }

    private static LocalDate dayOf(SnapshotStatus snapshot) {
        return LocalDate.ofInstant(Instant.ofEpochMilli(snapshot.createdAt()), ZoneOffset.UTC);
    }
}
