package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.Command;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.Statistics;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Alerts;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Checksum errors and stuck write-back, from each cache's statistics. */
@Component
class CacheTrafficSource implements AlertSource {
    private final LoopPlacement placement;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskReconciler reconciler;
    private final Alerts alerts;
    private final Clock clock;
    private final Passes passes;
    private final Map<UUID, Reading> readings = new HashMap<>();
    private Map<UUID, CacheTraffic> caches = Map.of();

    private record Reading(VirtualDiskStatus status, Statistics statistics) {}

    CacheTrafficSource(
            LoopPlacement placement,
            VirtualDisks virtualDisks,
            VirtualDiskReconciler reconciler,
            Alerts alerts,
            Clock clock) {
        this.placement = placement;
        this.virtualDisks = virtualDisks;
        this.reconciler = reconciler;
        this.alerts = alerts;
        this.clock = clock;
        passes = virtualDisks.newPasses();
    }

    @Override
    public List<Finding> findings() {
        EngineState engineState = placement.recentState();
        if (!passes.isDue(engineState.revision())) {
            return List.of();
        }
        List<VirtualDisk> all = virtualDisks.all();
        List<Finding> active = alerts.activeOf(this);
        Map<UUID, CacheTraffic> next = new HashMap<>();
        List<Finding> found = new ArrayList<>();
        for (VirtualDisk disk : all) {
            List<Finding> own = active.stream()
                    .filter(finding -> disk.id().equals(finding.subject().id()))
                    .toList();
            CacheTraffic traffic = caches.containsKey(disk.id())
                    ? caches.get(disk.id())
                    : new CacheTraffic(disk.id(), disk.name(), own);
            next.put(disk.id(), traffic);
            if (disk.cache() == null) {
                traffic.cacheRemoved();
                continue;
            }
            found.addAll(virtualDisks
                    .status(disk.id(), engineState)
                    .filter(status -> status.state() != Health.OFFLINE)
                    .filter(status -> status.cache() != null)
                    .flatMap(status -> statistics(disk, status)
                            .map(now -> traffic.observe(
                                    status.cache(), now.checksumErrors(), now.backingWriteBytes(), clock.instant())))
                    .orElse(own));
        }
        if (!found.isEmpty()) {
            passes.again();
        }
        caches = next;
        readings.keySet().retainAll(next.keySet());
        return found;
    }

    /** The status counts the SSDs' requests. While it stands still, a clean cache has no news, and is not asked. */
    private Optional<Statistics> statistics(VirtualDisk disk, VirtualDiskStatus status) {
        if (status.cache().dirtyBytes() > 0) {
            passes.again();
        }
        Reading last = readings.get(disk.id());
        if (last != null && last.status().equals(status) && status.cache().dirtyBytes() == 0) {
            return Optional.of(last.statistics());
        }
        try {
            Statistics now =
                    reconciler.requireOpen(disk).loop().control(new Command.Statistics(disk.id()), Statistics.class);
            readings.put(disk.id(), new Reading(status, now));
            return Optional.of(now);
        } catch (Refusal closedMeanwhile) {
            return Optional.empty();
        }
    }
}
