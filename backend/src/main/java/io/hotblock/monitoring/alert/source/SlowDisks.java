package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.storage.disk.Media;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Judges disks by their drag: the time that they were busy, over what a modest disk of their media would take for the
 * same requests and bytes. So neither a deep queue nor large requests make a disk look slow.
 */
final class SlowDisks {
    static final Duration WINDOW = Duration.ofSeconds(30);

    /** Windows in a row that change a verdict. Those with too little work do not count. */
    static final int SUSTAINED = 4;

    private static final int LEAST_REQUESTS = 20;
    private static final double DRAG_ALONE = 10;
    private static final double DRAG_AMONG_PEERS = 3;
    private static final double TIMES_PEERS = 4;

    /** A slow disk must get this far under its limit, so that one at the limit does not flap. */
    private static final double RECOVERY = 0.6;

    /** A verdict lapses after this long without work to judge by. */
    private static final Duration LAPSE = Duration.ofDays(1);

    private final Map<UUID, Track> tracks = new HashMap<>();
    private Map<UUID, DiskActivity> atWindowStart = Map.of();
    private Instant windowStart;

    /** @param group its pool or cache */
    record Reading(UUID disk, UUID group, Media media, DiskActivity activity) {}

    /** @param peersMillis null if they had too little work */
    record Verdict(double requestMillis, @Nullable Double peersMillis) {}

    private record Work(Reading of, double drag, double requestMillis) {}

    private static final class Track {
        private boolean slow;
        private int contraryWindows;
        private Instant judgedAt;
        private @Nullable Verdict verdict;
    }

    /** @param slow those that were found slow before a restart */
    SlowDisks(List<UUID> slow, Instant now) {
        windowStart = now;
        for (UUID disk : slow) {
            Track track = tracks.computeIfAbsent(disk, unused -> new Track());
            track.slow = true;
            track.judgedAt = now;
        }
    }

    void observe(List<Reading> readings, Instant now) {
        Duration lasted = Duration.between(windowStart, now);
        if (!lasted.isNegative() && lasted.compareTo(WINDOW) < 0) {
            return;
        }
        List<Work> works = lasted.isNegative()
                ? List.of()
                : readings.stream()
                        .flatMap(reading -> workOf(reading, lasted).stream())
                        .toList();
        works.forEach(work -> judge(work, works, now));
        tracks.values().removeIf(track -> now.isAfter(track.judgedAt.plus(LAPSE)));
        atWindowStart = readings.stream().collect(Collectors.toMap(Reading::disk, Reading::activity));
        windowStart = now;
    }

    boolean isSlow(UUID disk) {
        return tracks.containsKey(disk) && tracks.get(disk).slow;
    }

    /** Of its last slow window since the start. */
    Optional<Verdict> verdict(UUID disk) {
        return Optional.ofNullable(tracks.get(disk)).map(track -> track.verdict);
    }

    private Optional<Work> workOf(Reading reading, Duration lasted) {
        DiskActivity before = atWindowStart.get(reading.disk());
        if (before == null) {
            return Optional.empty();
        }
        long requests = reading.activity().requests() - before.requests();
        long bytes = reading.activity().bytes() - before.bytes();
        // A shared SSD's time is summed over its virtual disks, whose requests overlap.
        double busyMillis =
                Math.min((reading.activity().busyMicros() - before.busyMicros()) / 1e3, (double) lasted.toMillis());
        boolean reopened = requests < 0 || bytes < 0 || busyMillis < 0;
        boolean enough = requests >= LEAST_REQUESTS || (requests > 1 && busyMillis > 0.8 * lasted.toMillis());
        if (reopened || !enough) {
            return Optional.empty();
        }
        double modestMillis =
                reading.media() == Media.SSD ? requests * 2.0 + bytes / 200e3 : requests * 10.0 + bytes / 100e3;
        return Optional.of(new Work(reading, busyMillis / modestMillis, busyMillis / requests));
    }

    private void judge(Work work, List<Work> all, Instant now) {
        List<Work> peers = all.stream()
                .filter(other -> !other.of().disk().equals(work.of().disk())
                        && other.of().group().equals(work.of().group())
                        && other.of().media() == work.of().media())
                .sorted(Comparator.comparingDouble(Work::drag))
                .toList();
        Work median = peers.isEmpty() ? null : peers.get(peers.size() / 2);
        double limit = median == null
                ? DRAG_ALONE
                : Math.min(DRAG_ALONE, Math.max(DRAG_AMONG_PEERS, TIMES_PEERS * median.drag()));

        Track track = tracks.computeIfAbsent(work.of().disk(), unused -> new Track());
        track.judgedAt = now;
        boolean slowNow = work.drag() > (track.slow ? RECOVERY * limit : limit);
        if (slowNow) {
            track.verdict = new Verdict(work.requestMillis(), median == null ? null : median.requestMillis());
        }
        track.contraryWindows = slowNow == track.slow ? 0 : track.contraryWindows + 1;
        if (track.contraryWindows >= SUSTAINED) {
            track.slow = slowNow;
            track.contraryWindows = 0;
        }
    }
}
