package io.hotblock.storage.snapshot;

import io.hotblock.engine.Format;
import io.hotblock.engine.Reply.Changes;
import io.hotblock.engine.Reply.SnapshotStatus;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Snapshots")
class SnapshotRoutes {
    private static final String ALL = "/virtual-disks/{name}/snapshots";
    private static final String ONE = ALL + "/{snapshot}";

    /** How long one page of changes is filled for. */
    private static final Duration PAGE_TIME = Duration.ofSeconds(2);

    private final VirtualDisks virtualDisks;
    private final Snapshots snapshots;
    private final SnapshotService service;
    private final SnapshotViews views;
    private final Rollbacks rollbacks;
    private final Jobs jobs;

    record NewSnapshot(
            @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name) {}

    record NewJointSnapshot(
            @Nullable @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @NotNull @Size(min = 1, max = SnapshotService.MOST_AT_ONCE)
            List<@Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE) String> virtualDisks) {}

    record SnapshotChange(@NotNull Instant lockedUntil) {}

    SnapshotRoutes(
            VirtualDisks virtualDisks,
            Snapshots snapshots,
            SnapshotService service,
            SnapshotViews views,
            Rollbacks rollbacks,
            Jobs jobs) {
        this.virtualDisks = virtualDisks;
        this.snapshots = snapshots;
        this.service = service;
        this.views = views;
        this.rollbacks = rollbacks;
        this.jobs = jobs;
    }

    @GetMapping(ALL)
    @Operation(summary = "List a virtual disk's snapshots, oldest first")
    List<SnapshotView> listSnapshots(
            @PathVariable String name,
            @Parameter(description = "Spends up to half a second on measuring their unique bytes.")
                    @RequestParam(defaultValue = "true")
                    boolean measure) {
        return views.all(virtualDisks.require(name), measure);
    }

    @PostMapping(ALL)
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Take a snapshot, which holds every write acknowledged so far")
    SnapshotView takeSnapshot(@PathVariable String name, @Valid @RequestBody(required = false) NewSnapshot request) {
        return take(List.of(virtualDisks.require(name)), request == null ? null : request.name())
                .get(0);
    }

    @PostMapping("/snapshots")
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Take a snapshot of several virtual disks at one instant")
    List<SnapshotView> takeJointSnapshot(@Valid @RequestBody NewJointSnapshot request) {
        if (Set.copyOf(request.virtualDisks()).size() < request.virtualDisks().size()) {
            throw Refusal.invalid("virtualDisks", "A virtual disk is named twice.");
        }
        List<VirtualDisk> disks = request.virtualDisks().stream()
                .map(name -> virtualDisks
                        .find(name)
                        .orElseThrow(
                                () -> Refusal.notFound("virtual disk", name).onField("virtualDisks")))
                .toList();
        return take(disks, request.name());
    }

    @GetMapping(ONE)
    @Operation(summary = "Show a snapshot")
    SnapshotView getSnapshot(@PathVariable String name, @PathVariable String snapshot) {
        return views.of(virtualDisks.require(name), snapshot);
    }

    @PatchMapping(ONE)
    @Operation(summary = "Lock a snapshot, or extend its lock; nobody can undo that")
    SnapshotView lockSnapshot(
            @PathVariable String name,
            @PathVariable String snapshot,
            @Valid @RequestBody SnapshotChange change,
            Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        service.lock(disk, unchanged(disk, snapshot, conditions), change.lockedUntil());
        return views.of(disk, snapshot);
    }

    @DeleteMapping(ONE)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a snapshot; its clones stay whole, and its space comes free in the background")
    void deleteSnapshot(@PathVariable String name, @PathVariable String snapshot, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        service.deleteByHand(disk, unchanged(disk, snapshot, conditions));
    }

    @PostMapping(ONE + "/rollback")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Roll a virtual disk back to a snapshot, and keep its present state as another")
    ResponseEntity<Job> rollBack(
            @PathVariable String name,
            @PathVariable String snapshot,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        return jobs.accepted(rollbacks.request(disk, unchanged(disk, snapshot, conditions)), wait);
    }

    @GetMapping(ONE + "/changes")
    @Operation(summary = "List the ranges in which two snapshots differ; the Link header leads to the next page")
    ResponseEntity<List<Format.Extent>> listChanges(
            @PathVariable String name,
            @PathVariable String snapshot,
            @Parameter(description = "The other snapshot. Without it, the ranges that hold data.")
                    @RequestParam(required = false)
                    @Nullable
                    String since,
            @RequestParam(defaultValue = "1000") @Min(1) @Max(10_000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(defaultValue = "0") @Min(0) long from) {
        VirtualDisk disk = virtualDisks.require(name);
        SnapshotStatus newer = snapshots.require(disk, snapshot);
        UUID older = since == null ? null : snapshots.require(disk, since).id();
        List<Format.Extent> ranges = new ArrayList<>();
        long deadlineNanos = System.nanoTime() + PAGE_TIME.toNanos();
        Long next = from;
        do {
            Changes changes = service.changes(disk, newer.id(), older, next, limit - ranges.size());
            ranges.addAll(changes.ranges());
            next = changes.nextBytes();
        } while (next != null && ranges.size() < limit && deadlineNanos - System.nanoTime() > 0);
        var reply = ResponseEntity.ok();
        if (next != null) {
            reply.header(
                    HttpHeaders.LINK,
                    "</api/v1/virtual-disks/%s/snapshots/%s/changes?%slimit=%d&from=%d>; rel=\"next\""
                            .formatted(name, snapshot, since == null ? "" : "since=" + since + "&", limit, next));
        }
        return reply.body(ranges);
    }

    private List<SnapshotView> take(List<VirtualDisk> disks, @Nullable String name) {
        String taken = service.takeByHand(disks, name);
        return disks.stream().map(disk -> views.of(disk, taken)).toList();
    }

    /** What follows goes by its id, so it cannot hit a later snapshot of the same name. */
    private SnapshotStatus unchanged(VirtualDisk disk, String name, Conditions conditions) {
        SnapshotStatus snapshot = snapshots.require(disk, name);
        conditions.require("Snapshot \"%s\"".formatted(name), SnapshotViews.settings(disk, snapshot));
        return snapshot;
    }
}
