package io.hotblock.storage.pool;

import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.DiskStatus;
import io.hotblock.engine.Reply.Health;
import io.hotblock.engine.Reply.MemberState;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Replacement;
import io.hotblock.platform.concurrent.ObjectLocks;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.JobContext;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Shows each disk's rebuild or copy as a job. The engine does the work, and goes on with it whatever becomes of the job. */
@Component
class Rebuilds {
    private static final Logger log = LoggerFactory.getLogger(Rebuilds.class);
    private static final String KIND = "replace-disk";
    private static final Duration POLL = Duration.ofMillis(200);

    /** A pool is offline for a moment whenever a disk that it needs fails a read. */
    private static final int OFFLINE_POLLS = 15;

    private final Disks disks;
    private final LoopPlacement placement;
    private final Jobs jobs;
    private final PoolMembership members;
    private final ObjectLocks locks;
    private final PoolChecks checks;

    /** The latest job of each disk that has one running, or had it cancelled. */
    private final Map<UUID, Object> watches = new ConcurrentHashMap<>();

    /** {@code lostBytes} is all that the pool lists as lost by then. */
    record Rebuilt(String pool, UUID disk, long lostBytes) {}

    Rebuilds(
            Disks disks,
            LoopPlacement placement,
            Jobs jobs,
            PoolMembership members,
            ObjectLocks locks,
            PoolChecks checks) {
        this.disks = disks;
        this.placement = placement;
        this.jobs = jobs;
        this.members = members;
        this.locks = locks;
        this.checks = checks;
    }

    /** The disks whose rebuild has lost its job to a restart, or to a spell offline. */
    List<UUID> unwatched(PoolStatus status) {
        Stream<UUID> rebuilding = status.disks().stream()
                .filter(disk -> disk.state() == MemberState.REBUILDING)
                .map(DiskStatus::id);
        return Stream.concat(rebuilding, status.copies().stream().map(Replacement::replacement))
                .filter(disk -> !watches.containsKey(disk))
                .toList();
    }

    /** The caller holds the pool's lock. */
    Job watch(Pool pool, UUID disk) {
        Object watch = new Object();
        watches.put(disk, watch);
        return jobs.submitAlone(KIND, pool.name(), job -> {
            try {
                PoolStatus status = awaitRebuilt(pool, disk, job);
                // By the time that the job ends, a disk that was copied is free, and a group that can has grown.
                checks.check(pool.id());
                locks.run(pool.id(), () -> members.follow(pool.id()));
                return new Rebuilt(pool.name(), disk, status.lostBytes());
            } finally {
                if (!job.cancelled()) {
                    watches.remove(disk, watch);
                }
            }
        });
    }

    private PoolStatus awaitRebuilt(Pool pool, UUID disk, JobContext job) {
        var estimate = new ProgressEstimate(job);
        String lastError = null;
        int offlinePolls = 0;
        while (!job.cancelled()) {
            PoolStatus status = placement.state().pools().get(pool.id());
            offlinePolls = status == null || status.state() == Health.OFFLINE ? offlinePolls + 1 : 0;
            if (status == null || offlinePolls >= OFFLINE_POLLS) {
                throw Refusal.conflict(
                        "offline",
                        "Pool \"%s\" went offline or was deleted. If it comes back, the rebuild goes on."
                                .formatted(pool.name()));
            }
            if (offlinePolls == 0 && isRebuilt(disk, status)) {
                return status;
            }
            estimate.report(Objects.requireNonNullElse(status.rebuildProgress(), 0.0));
            if (status.rebuildError() != null && !status.rebuildError().equals(lastError)) {
                log.warn("The rebuild of pool {} is stuck, and keeps trying: {}", pool.name(), status.rebuildError());
            }
            lastError = status.rebuildError();
            LockSupport.parkNanos(POLL.toNanos());
        }
        throw new CancellationException();
    }

    /** Throws if its rebuild has stopped short. */
    private boolean isRebuilt(UUID disk, PoolStatus status) {
        if (status.copies().stream().anyMatch(copy -> copy.replacement().equals(disk))) {
            return false;
        }
        DiskStatus member = status.member(disk).orElseThrow(() -> whyGone(disk, status));
        if (member.state().isOut()) {
            throw Refusal.conflict(
                    "io-error",
                    "The disk %s dropped out while it was being rebuilt. %s"
                            .formatted(disks.nameOf(disk), Objects.requireNonNullElse(member.error(), ""))
                            .strip());
        }
        return member.state() == MemberState.ONLINE;
    }

    private Refusal whyGone(UUID disk, PoolStatus status) {
        return status.replacements().stream()
                .filter(copy -> copy.replacement().equals(disk))
                .findAny()
                .map(copy -> Refusal.conflict(
                        "io-error",
                        "The copy to %s has ended early, and %s stays in the pool: %s"
                                .formatted(disks.nameOf(disk), disks.nameOf(copy.old()), copy.error())))
                .orElseGet(() -> Refusal.conflict(
                        "cancelled", "The disk %s left the pool before it was rebuilt.".formatted(disks.nameOf(disk))));
    }
}
