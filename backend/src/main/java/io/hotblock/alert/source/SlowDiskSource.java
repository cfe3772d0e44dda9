package io.hotblock.alert.source;

import io.hotblock.alert.AlertSource;
import io.hotblock.alert.Alerts;
import io.hotblock.alert.Finding;
import io.hotblock.alert.Severity;
import io.hotblock.alert.Subject;
import io.hotblock.alert.source.SlowDisks.Reading;
import io.hotblock.alert.source.SlowDisks.Verdict;
import io.hotblock.disk.DiskView;
import io.hotblock.disk.Disks;
import io.hotblock.engine.DiskState;
import io.hotblock.engine.MemberState;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.engine.Snapshot;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Disks that answer slowly, or not at all. */
@Component
class SlowDiskSource implements AlertSource {
    private static final String SLOW = "disk-slow";

    /** Longer than a hard disk takes to spin up. */
    private static final Duration STALL = Duration.ofSeconds(20);

    /** A disk that stalls again and again is one alert. */
    private static final Duration STALL_MEMORY = Duration.ofMinutes(2);

    private final Placement placement;
    private final Disks disks;
    private final Alerts alerts;
    private final Clock clock;
    private final Map<UUID, Stall> stalls = new HashMap<>();
    private @Nullable SlowDisks judge;

    private record Stall(long seconds, Instant seenAt) {}

    SlowDiskSource(Placement placement, Disks disks, Alerts alerts, Clock clock) {
        this.placement = placement;
        this.disks = disks;
        this.alerts = alerts;
        this.clock = clock;
    }

    @Override
    public List<Finding> findings() {
        Snapshot snapshot = placement.recentSnapshot();
        return findings(
                disks.all().stream().map(disk -> disks.view(disk, snapshot)).toList(), snapshot, clock.instant());
    }

    List<Finding> findings(List<DiskView> all, Snapshot snapshot, Instant now) {
        List<Finding> wereSlow = alerts.activeOf(this).stream()
                .filter(finding -> finding.kind().equals(SLOW))
                .toList();
        if (judge == null) {
            judge = new SlowDisks(
                    wereSlow.stream().map(finding -> finding.subject().id()).toList(), now);
        }
        List<DiskView> serving = all.stream()
                .filter(disk -> disk.state() == DiskState.ONLINE && disk.usedBy() != null)
                .filter(disk -> snapshot.activity().containsKey(disk.id()))
                .toList();
        judge.observe(readings(serving, snapshot), now);
        stalls.values().removeIf(stall -> now.isAfter(stall.seenAt().plus(STALL_MEMORY)));

        List<Finding> found = new ArrayList<>();
        for (DiskView disk : serving) {
            DiskActivity activity = snapshot.activity().get(disk.id());
            long stalledSeconds = activity.stalledMicros() / 1_000_000;
            if (stalledSeconds >= STALL.toSeconds()) {
                stalls.put(disk.id(), new Stall(stalledSeconds, now));
            }
            if (stalls.containsKey(disk.id())) {
                found.add(stalled(disk, stalls.get(disk.id()), now));
            }
            if (judge.isSlow(disk.id())) {
                judge.verdict(disk.id())
                        .map(verdict -> slow(disk, verdict))
                        .or(() -> wereSlow.stream()
                                .filter(finding ->
                                        disk.id().equals(finding.subject().id()))
                                .findAny())
                        .ifPresent(found::add);
            }
        }
        return found;
    }

    /** A disk that is being rebuilt does other work than its peers. */
    private static List<Reading> readings(List<DiskView> serving, Snapshot snapshot) {
        return serving.stream()
                .filter(disk -> snapshot.disks().get(disk.id()).state() == MemberState.ONLINE)
                .map(disk -> new Reading(
                        disk.id(),
                        disk.usedBy().id(),
                        disk.media(),
                        snapshot.activity().get(disk.id())))
                .toList();
    }

    private static Finding stalled(DiskView disk, Stall stall, Instant now) {
        String message = stall.seenAt().equals(now)
                ? "%s has answered nothing for %d seconds. Requests that need it are waiting."
                : "%s answered nothing for %d seconds, and answers again.";
        return new Finding(
                "disk-stalled",
                Severity.CRITICAL,
                Subject.disk(disk.id(), disk.path()),
                message.formatted(DiskStates.name(disk), stall.seconds()),
                "Check its cable, its power and the kernel's log. If it stalls again, replace it.");
    }

    private static Finding slow(DiskView disk, Verdict verdict) {
        String others = verdict.peersMillis() == null
                ? ""
                : String.format(Locale.ROOT, ", and the others take %.1f ms", verdict.peersMillis());
        return new Finding(
                SLOW,
                Severity.WARNING,
                Subject.disk(disk.id(), disk.path()),
                String.format(
                        Locale.ROOT,
                        "%s is slow: it takes %.1f ms a request%s.%s",
                        DiskStates.name(disk),
                        verdict.requestMillis(),
                        others,
                        disk.simulated() ? " It is simulated." : ""),
                "Check its SMART data, its cable, and whether anything else uses the drive. If it stays slow, replace it.");
    }
}
