package io.hotblock.monitoring.alert.source;

import io.hotblock.caching.shared.SharedCache;
import io.hotblock.caching.shared.SharedCacheHealth;
import io.hotblock.caching.shared.SharedCaches;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Alerts;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.storage.disk.DiskView;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.pool.Pool;
import io.hotblock.storage.pool.PoolEvents.ScrubEnded;
import io.hotblock.storage.pool.PoolView;
import io.hotblock.storage.pool.PoolViews;
import io.hotblock.storage.pool.Pools;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDiskReconciler;
import io.hotblock.storage.virtualdisk.VirtualDiskView;
import io.hotblock.storage.virtualdisk.VirtualDiskViews;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Whatever is not online. Causes come before their effects. */
@Component
class StorageSource implements AlertSource {
    /** What is being made or opened is offline, but no cause for alarm unless that hangs. */
    private static final Duration OPENING_PATIENCE = Duration.ofMinutes(2);

    private final LoopPlacement placement;
    private final Disks disks;
    private final Pools pools;
    private final PoolViews poolViews;
    private final SharedCaches sharedCaches;
    private final SharedCacheHealth sharedHealth;
    private final VirtualDisks virtualDisks;
    private final VirtualDiskViews views;
    private final VirtualDiskReconciler reconciler;
    private final ObjectLocks locks;
    private final Alerts alerts;
    private final Clock clock;
    private final Passes passes;
    private Map<UUID, Instant> openingSince = Map.of();

    StorageSource(
            LoopPlacement placement,
            Disks disks,
            Pools pools,
            PoolViews poolViews,
            SharedCaches sharedCaches,
            SharedCacheHealth sharedHealth,
            VirtualDisks virtualDisks,
            VirtualDiskViews views,
            VirtualDiskReconciler reconciler,
            ObjectLocks locks,
            Alerts alerts,
            Clock clock) {
        this.placement = placement;
        this.disks = disks;
        this.pools = pools;
        this.poolViews = poolViews;
        this.sharedCaches = sharedCaches;
        this.sharedHealth = sharedHealth;
        this.virtualDisks = virtualDisks;
        this.views = views;
        this.reconciler = reconciler;
        this.locks = locks;
        this.alerts = alerts;
        this.clock = clock;
        passes = virtualDisks.newPasses();
    }

    @Override
    public List<Finding> findings() {
        var round = new Round();
        disks.all().forEach(disk -> round.add(disks.view(disk, round.engineState)));
        pools.all().forEach(round::add);
        sharedCaches.all().forEach(round::add);
        if (passes.isDue(round.engineState.revision())) {
            var troubled = virtualDisks.all().stream()
                    .filter(disk -> !virtualDisks.isSound(disk.id(), round.engineState))
                    .toList();
            if (!troubled.isEmpty()) {
                passes.again();
            }
            views.of(troubled, round.engineState).forEach(round::add);
        }
        openingSince = round.opening;
        return round.found;
    }

    /** Whoever has waited for a scrub finds its alerts raised. */
    @EventListener
    Changed afterScrub(ScrubEnded scrub) {
        return new Changed(this, Subject.of(Subject.Type.POOL, scrub.id(), scrub.name()));
    }

    private final class Round {
        private final EngineState engineState = placement.recentState();
        private final List<Finding> found = new ArrayList<>();
        private final Map<UUID, Instant> opening = new HashMap<>();

        void add(DiskView disk) {
            DiskStatus status = engineState.disks().get(disk.id());
            // Nothing is wrong with such an SSD, and the alert of its cache says what is.
            if (status == null
                    || !status.lacksSpace()
                    || disk.usedBy() == null
                    || !disk.usedBy().needsSsd()) {
                DiskStates.of(disk).ifPresent(found::add);
            }
            DiskStates.ofClearing(disk).ifPresent(found::add);
        }

        void add(Pool pool) {
            if (engineState.pools().containsKey(pool.id()) || !excuse(pool.id(), !pools.hasFailed(pool.id()))) {
                PoolView view = poolViews.of(pool, engineState);
                found.addAll(PoolStates.of(view));
                found.addAll(PoolDamage.of(view, disks::nameOf));
            }
        }

        void add(SharedCache cache) {
            if (engineState.sharedCaches().containsKey(cache.id()) || !excuse(cache.id(), locks.isTaken(cache.id()))) {
                VirtualDiskStates.ofShared(cache, sharedHealth.of(cache, engineState))
                        .ifPresent(found::add);
            }
        }

        void add(VirtualDiskView disk) {
            if (disk.state() != Health.OFFLINE) {
                virtualDisks
                        .status(disk.id(), engineState)
                        .map(VirtualDiskStatus::cache)
                        .ifPresent(cache -> found.addAll(VirtualDiskStates.ofCache(disk, cache, disks::nameOf)));
            } else if (disk.loadingProgress() != null || isRollingBack(disk)) {
                hold(disk.id());
            } else if (!excuse(
                    disk.id(),
                    virtualDisks.find(disk.id()).filter(reconciler::isOpening).isPresent())) {
                found.add(virtualDisks
                        .status(disk.id(), engineState)
                        .filter(VirtualDiskStatus::isStranded)
                        .map(status -> VirtualDiskStates.stranded(disk, status.cache()))
                        .orElseGet(() -> VirtualDiskStates.offline(disk)));
            }
        }

        /** {@link SnapshotSource} tells if that does not end. */
        private boolean isRollingBack(VirtualDiskView disk) {
            return disk.rollbackProgress() != null && !virtualDisks.isStranded(disk.id());
        }

        private boolean excuse(UUID id, boolean isOpening) {
            if (!isOpening) {
                return false;
            }
            Instant now = clock.instant();
            opening.put(id, openingSince.getOrDefault(id, now));
            if (now.isAfter(opening.get(id).plus(OPENING_PATIENCE))) {
                return false;
            }
            hold(id);
            return true;
        }

        /** Until it is open, nothing says that its alerts are over. */
        private void hold(UUID id) {
            found.addAll(alerts.activeOf(StorageSource.this).stream()
                    .filter(finding -> id.equals(finding.subject().id()))
                    .toList());
        }
    }
}
