package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.DiskState;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskActivity;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Alerts;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.monitoring.alert.source.SlowDisks.Reading;
import io.hotblock.monitoring.alert.source.SlowDisks.Verdict;
import io.hotblock.storage.disk.DiskView;
import io.hotblock.storage.disk.Disks;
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

    private final LoopPlacement placement;
    private final Disks disks;
    private final Alerts alerts;
    private final Clock clock;
    private final Map<UUID, Stall> stalls = new HashMap<>();
    private @Nullable SlowDisks judge;

    private record Stall(long seconds, Instant seenAt) {}

    SlowDiskSource(LoopPlacement placement, Disks disks, Alerts alerts, Clock clock) {
        this.placement = placement;
        this.disks = disks;
        this.alerts = alerts;
        this.clock = clock;
    }

    @Override
    public Duration warmUp() {
        return Duration.ofMinutes(2);
    }

    @Override
    public List<Finding> findings() {
        EngineState engineState = placement.recentState();
        return findings(
                disks.all().stream().map(disk -> disks.view(disk, engineState)).toList(), engineState, clock.instant());
    }

    List<Finding> findings(List<DiskView> all, EngineState engineState, Instant now) {
        List<Finding> wereSlow = alerts.activeOf(this).stream()
                .filter(finding -> finding.kind().equals(SLOW))
                .toList();
        if (judge == null) {
            judge = new SlowDisks(
                    wereSlow.stream().map(finding -> finding.subject().id()).toList(), now);
        }
        List<DiskView> serving = all.stream()
                .filter(disk -> disk.state() == DiskState.ONLINE && disk.usedBy() != null)
                .filter(disk -> engineState.activity().containsKey(disk.id()))
                .toList();
        judge.observe(readings(serving, engineState), now);
        stalls.values().removeIf(stall -> now.isAfter(stall.seenAt().plus(STALL_MEMORY)));

        List<Finding> found = new ArrayList<>();
        for (DiskView disk : serving) {
            DiskActivity activity = engineState.activity().get(disk.id());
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
    private static List<Reading> readings(List<DiskView> serving, EngineState engineState) {
        return serving.stream()
                .filter(disk -> engineState.disks().get(disk.id()).state() == MemberState.ONLINE)
                .map(disk -> new Reading(
                        disk.id(),
                        disk.usedBy().id(),
                        disk.media(),
                        engineState.activity().get(disk.id())))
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
