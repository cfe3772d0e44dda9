package io.hotblock.pool;

import io.hotblock.disk.Disks;
import io.hotblock.engine.Command;
import io.hotblock.engine.Placement;
import io.hotblock.engine.Reply.PoolStatus;
import io.hotblock.engine.Reply.Scrubbed;
import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import java.time.Clock;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Carries out an admin's word on which disk is wrong, where a pool's disks disagree and nothing proves it. */
@Component
class Verdicts {
    private static final Logger log = LoggerFactory.getLogger(Verdicts.class);
    private static final String KIND = "distrust-disk";

    private final Pools pools;
    private final Disks disks;
    private final Placement placement;
    private final Jobs jobs;
    private final Clock clock;

    Verdicts(Pools pools, Disks disks, Placement placement, Jobs jobs, Clock clock) {
        this.pools = pools;
        this.disks = disks;
        this.placement = placement;
        this.jobs = jobs;
        this.clock = clock;
    }

    Job distrust(String name, UUID disk) {
        Pool pool = pools.require(name);
        PoolStatus status = placement.snapshot().pools().get(pool.id());
        if (status == null) {
            throw pools.offline(pool);
        }
        if (status.member(disk).isEmpty()) {
            throw Members.notAMember(pool, disks.nameOf(disk)).onField("distrust");
        }
        if (status.undecidedBytes() == 0) {
            throw Refusal.conflict(
                    "nothing-undecided", "The disks of pool \"%s\" agree on all its data.".formatted(name));
        }
        return jobs.submitAside(KIND, name, job -> {
            var command = new Command.DistrustPoolDisk(pool.id(), disk);
            Scrubbed found = placement.loopOf(pool.id()).control(command, Scrubbed.class);
            log.warn(
                    "Pool {} has settled undecided data against {}; {} bytes stay undecided.",
                    name,
                    disks.nameOf(disk),
                    found.undecidedBytes());
            return ScrubPlan.Result.of(clock.instant(), found, status);
        });
    }
}
