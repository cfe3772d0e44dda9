package io.hotblock.storage.pool;

import io.hotblock.engine.Reply.RaidPlan;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.UUID;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Pools")
class RaidRoutes {
    private final Disks disks;
    private final RaidPlanner planner;

    RaidRoutes(Disks disks, RaidPlanner planner) {
        this.disks = disks;
        this.planner = planner;
    }

    @GetMapping("/api/v1/raid-levels")
    @Operation(summary = "List what each RAID level would make of these disks")
    List<RaidPlan> listRaidLevels(@RequestParam(name = "disks", defaultValue = "") List<UUID> ids) {
        return planner.plans(
                disks.named("disks", ids).stream().map(Disk::sizeBytes).toList());
    }
}
