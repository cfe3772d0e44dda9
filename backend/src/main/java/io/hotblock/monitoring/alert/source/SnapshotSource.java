package io.hotblock.monitoring.alert.source;

import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Outcome;
import io.hotblock.engine.Reply.VirtualDiskStatus;
import io.hotblock.monitoring.alert.AlertSource;
import io.hotblock.monitoring.alert.Finding;
import io.hotblock.monitoring.alert.Severity;
import io.hotblock.monitoring.alert.Subject;
import io.hotblock.platform.text.Wording;
import io.hotblock.storage.snapshot.SnapshotScheduler;
import io.hotblock.storage.virtualdisk.Passes;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDiskEvents.VirtualDiskRollingBack;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Schedules that take no snapshots, and rollbacks that do not end. */
@Component
class SnapshotSource implements AlertSource {
    private static final Duration SCHEDULE_PATIENCE = Duration.ofMinutes(10);
    private static final Duration ROLLBACK_PATIENCE = Duration.ofMinutes(2);

    private final VirtualDisks virtualDisks;
    private final SnapshotScheduler scheduler;
    private final LoopPlacement placement;
    private final Clock clock;
    private final Passes passes;
    private final Map<UUID, Step> rollbacks = new ConcurrentHashMap<>();

    /** The furthest that a rollback has got, and when. It writes dirty data back first, and each attempt starts over. */
    private record Step(int handle, long dirtyBytes, double progress, Instant since) {
        static Step of(VirtualDiskStatus status, Instant now) {
            long dirtyBytes = status.cache() == null ? 0 : status.cache().dirtyBytes();
            return new Step(status.handle(), dirtyBytes, status.rollbackProgress(), now);
        }

        Step orFurther(Step next) {
            return next.handle != handle || next.dirtyBytes < dirtyBytes || next.progress > progress ? next : this;
        }
    }

    SnapshotSource(VirtualDisks virtualDisks, SnapshotScheduler scheduler, LoopPlacement placement, Clock clock) {
        this.virtualDisks = virtualDisks;
        this.scheduler = scheduler;
        this.placement = placement;
        this.clock = clock;
        passes = virtualDisks.newPasses();
    }

    @Override
    public List<Finding> findings() {
        EngineState engineState = placement.recentState();
        if (!passes.isDue(engineState.revision()) && scheduler.waiting().isEmpty()) {
            return List.of();
        }
        Instant now = clock.instant();
        List<Finding> found = new ArrayList<>();
        Set<UUID> rollingBack = new HashSet<>();
        for (VirtualDisk disk : virtualDisks.all()) {
            scheduler
                    .standingOf(disk.id())
                    .flatMap(standing -> ofSchedule(disk, standing, now))
                    .ifPresent(found::add);
            VirtualDiskStatus status =
                    virtualDisks.status(disk.id(), engineState).orElse(null);
            if (status != null && status.rollbackProgress() != null) {
                passes.again();
                rollingBack.add(disk.id());
                Step step = rollbacks.merge(disk.id(), Step.of(status, now), Step::orFurther);
                if (now.isAfter(step.since().plus(ROLLBACK_PATIENCE))) {
                    found.add(stuck(disk, step, status.error()));
                }
            }
        }
        rollbacks.keySet().retainAll(rollingBack);
        return found;
    }

    /** A rollback that was stuck before the start is known to be so again only after this. */
    @Override
    public Duration warmUp() {
        return ROLLBACK_PATIENCE.plusSeconds(30);
    }

    /** It may take the place of one that was stuck. */
    @EventListener
    void on(VirtualDiskRollingBack event) {
        rollbacks.remove(event.id());
    }

    private static Optional<Finding> ofSchedule(VirtualDisk disk, SnapshotScheduler.Standing standing, Instant now) {
        if (standing.failure() != null) {
            boolean lacksSpace = standing.failure().code().equals(Outcome.NOT_ENOUGH_SPACE.code());
            return Optional.of(new Finding(
                    "snapshot-schedule-failed",
                    Severity.WARNING,
                    subjectOf(disk),
                    Sentences.join(
                            "The snapshot schedule of virtual disk \"%s\" has failed.".formatted(disk.name()),
                            standing.failure().detail()),
                    (lacksSpace
                                    ? "Keep fewer snapshots, add a RAID group to the pool, or make the virtual disk thin."
                                    : "Mend the cause.")
                            + " It is tried again by itself."));
        }
        return Optional.ofNullable(standing.dueSince())
                .filter(since -> now.isAfter(since.plus(SCHEDULE_PATIENCE)))
                .map(
                        since -> new Finding(
                                "snapshot-schedule-overdue",
                                Severity.WARNING,
                                subjectOf(disk),
                                "A scheduled snapshot of virtual disk \"%s\" has been due since %s."
                                        .formatted(disk.name(), Wording.time(since)),
                                "It is taken once the virtual disk is online, is neither being moved nor rolled back, and its cache has written earlier snapshots' data back."));
    }

    private static Finding stuck(VirtualDisk disk, Step step, @Nullable String cause) {
        return new Finding(
                "rollback-stuck",
                Severity.CRITICAL,
                subjectOf(disk),
                Sentences.join(
                        "The rollback of virtual disk \"%s\" stands at %d%%, and it is offline until that ends."
                                .formatted(disk.name(), (int) (100 * step.progress())),
                        cause),
                "Mend its pool, or make room there. The rollback then goes on by itself. If that snapshot is damaged, roll back to another.");
    }

    private static Subject subjectOf(VirtualDisk disk) {
        return Subject.of(Subject.Type.VIRTUAL_DISK, disk.id(), disk.name());
    }
}
