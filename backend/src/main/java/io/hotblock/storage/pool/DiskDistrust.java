package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.ScrubReport;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.disk.Disks;
import java.time.Clock;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Carries out an admin's word on which disk is wrong, where a pool's disks disagree and nothing proves it. */
@Component
class DiskDistrust {
    private static final Logger log = LoggerFactory.getLogger(DiskDistrust.class);
    private static final String KIND = "distrust-disk";

    private final Pools pools;
    private final Disks disks;
    private final LoopPlacement placement;
    private final Jobs jobs;
    private final Clock clock;

    DiskDistrust(Pools pools, Disks disks, LoopPlacement placement, Jobs jobs, Clock clock) {
        this.pools = pools;
        this.disks = disks;
        this.placement = placement;
        this.jobs = jobs;
        this.clock = clock;
    }

    Job distrust(String name, UUID disk) {
        Pool pool = pools.require(name);
        PoolStatus status = pools.requireStatus(pool, placement.state());
        if (status.member(disk).isEmpty()) {
            throw PoolMembership.notAMember(pool, disks.nameOf(disk)).onField("distrust");
        }
        if (status.undecidedBytes() == 0) {
            throw Refusal.conflict(
                    "nothing-undecided", "The disks of pool \"%s\" agree on all its data.".formatted(name));
        }
        return jobs.submitAside(KIND, name, job -> {
            var command = new Command.DistrustPoolDisk(pool.id(), disk);
            ScrubReport found = placement.loopOf(pool.id()).control(command, ScrubReport.class);
            log.warn(
                    "Pool {} has settled undecided data against {}; {} bytes stay undecided.",
                    name,
                    disks.nameOf(disk),
                    found.undecidedBytes());
            return ScrubSchedule.Result.of(clock.instant(), found, status);
        });
    }
}
