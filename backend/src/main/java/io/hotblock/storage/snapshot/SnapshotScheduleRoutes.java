package io.hotblock.storage.snapshot;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.ReplicaMarks;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.hotblock.web.etag.ETags;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import java.time.Clock;
import java.time.Instant;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/virtual-disks/{name}/snapshot-schedule")
@Tag(name = "Snapshots")
class SnapshotScheduleRoutes {
    private final VirtualDisks virtualDisks;
    private final ReplicaMarks replicas;
    private final SnapshotSchedules schedules;
    private final SnapshotScheduler scheduler;
    private final ETags tags;
    private final Clock clock;

    SnapshotScheduleRoutes(
            VirtualDisks virtualDisks,
            ReplicaMarks replicas,
            SnapshotSchedules schedules,
            SnapshotScheduler scheduler,
            ETags tags,
            Clock clock) {
        this.virtualDisks = virtualDisks;
        this.replicas = replicas;
        this.schedules = schedules;
        this.scheduler = scheduler;
        this.tags = tags;
        this.clock = clock;
    }

    @GetMapping
    @Operation(summary = "Show a virtual disk's snapshot schedule")
    SnapshotScheduleView getSnapshotSchedule(@PathVariable String name) {
        VirtualDisk disk = virtualDisks.require(name);
        return view(disk, schedules.require(disk));
    }

    @PutMapping
    @Operation(summary = "Take snapshots regularly, and delete those of them that are not to be kept")
    SnapshotScheduleView setSnapshotSchedule(
            @PathVariable String name, @Valid @RequestBody SnapshotSchedule schedule, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        schedules.set(disk, schedule, conditions);
        return view(disk, schedule);
    }

    @DeleteMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "End a snapshot schedule; its snapshots stay")
    void deleteSnapshotSchedule(@PathVariable String name, Conditions conditions) {
        schedules.delete(virtualDisks.require(name), conditions);
    }

    private SnapshotScheduleView view(VirtualDisk disk, SnapshotSchedule schedule) {
        Optional<SnapshotScheduler.Standing> standing = scheduler.standingOf(disk.id());
        Instant lastAt = standing.map(SnapshotScheduler.Standing::lastAt)
                .or(() -> scheduler.lastTaken(disk))
                .orElse(null);
        return new SnapshotScheduleView(
                schedule.everyMinutes(),
                schedule.keep(),
                lastAt,
                replicas.isReplica(disk.id()) ? null : schedule.nextAt(lastAt, clock.instant()),
                standing.map(SnapshotScheduler.Standing::failure)
                        .map(Refusal::detail)
                        .orElse(null),
                tags.of(SnapshotSchedules.settings(disk, schedule)));
    }
}
