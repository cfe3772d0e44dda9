package io.hotblock.storage.pool;

import io.hotblock.engine.Command;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.engine.Reply.RaidPlan;
import io.hotblock.platform.problem.Refusal;
import java.util.Collections;
import java.util.List;
import org.springframework.stereotype.Component;

/** Asks the engine for the arithmetic of the RAID levels. */
@Component
public class RaidPlanner {
    private final LoopPlacement placement;

    RaidPlanner(LoopPlacement placement) {
        this.placement = placement;
    }

    List<RaidPlan> plans(List<Long> sizesBytes) {
        return List.of(placement.anyLoop().control(new Command.PlanRaid(sizesBytes), RaidPlan[].class));
    }

    RaidPlan plan(String raid, List<Long> sizesBytes) {
        return plans(sizesBytes).stream()
                .filter(plan -> plan.raid().equals(raid))
                .findAny()
                .orElseThrow();
    }

    /** Whether the members that are usable, given in their group's order, hold all of its data. */
    public boolean survives(String raid, List<Boolean> usable) {
        return placement.anyLoop().control(new Command.RaidSurvives(raid, usable), Boolean.class);
    }

    /** How many failed disks a whole group is sure to survive. */
    int spareFailures(String raid, int disks) {
        return plan(raid, Collections.nCopies(disks, 0L)).spareFailures();
    }

    void requireCount(String raid, int disks) {
        RaidPlan plan = plan(raid, Collections.nCopies(disks, 0L));
        if (disks < plan.fewestDisks()) {
            throw Refusal.invalid(
                    "disks", "A %s group needs at least %d disks, not %d.".formatted(raid, plan.fewestDisks(), disks));
        } else if (!plan.isPossible()) {
            throw Refusal.invalid(
                    "disks", "A %s group is made of pairs, so it needs an even number of disks.".formatted(raid));
        }
    }
}
