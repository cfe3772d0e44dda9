package io.hotblock.appliance.replication;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "Replication")
class ReplicationRoutes {
    private static final String ONE = "/virtual-disks/{name}/replication";

    private final VirtualDisks virtualDisks;
    private final ReplicationService service;
    private final ReplicationViews views;
    private final Runs runs;
    private final Jobs jobs;

    record RunRequest(
            @Schema(description = "Sends everything, whatever the replica has.") @Nullable
            Boolean full) {}

    ReplicationRoutes(
            VirtualDisks virtualDisks, ReplicationService service, ReplicationViews views, Runs runs, Jobs jobs) {
        this.virtualDisks = virtualDisks;
        this.service = service;
        this.views = views;
        this.runs = runs;
        this.jobs = jobs;
    }

    @GetMapping("/replications")
    @Operation(summary = "List the virtual disks that are replicated to peers")
    List<ReplicationView> listReplications() {
        return views.all();
    }

    @GetMapping(ONE)
    @Operation(summary = "Show a virtual disk's replication and its lag")
    ReplicationView getReplication(@PathVariable String name) {
        return views.of(virtualDisks.require(name));
    }

    @PutMapping(ONE)
    @Operation(summary = "Replicate a virtual disk to a peer")
    ReplicationView setReplication(
            @PathVariable String name, @Valid @RequestBody ReplicationSettings body, Conditions conditions) {
        VirtualDisk disk = virtualDisks.require(name);
        service.set(disk, body, conditions);
        return views.of(disk);
    }

    @DeleteMapping(ONE)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Stop replicating a virtual disk; the replica and the last snapshot stay")
    void deleteReplication(@PathVariable String name, Conditions conditions) {
        service.delete(virtualDisks.require(name), conditions);
    }

    @PostMapping(ONE + "/runs")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Bring a virtual disk's replica up to date; it resumes a run that broke off")
    ResponseEntity<Job> runReplication(
            @PathVariable String name,
            @RequestBody(required = false) RunRequest body,
            @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(
                runs.start(virtualDisks.require(name), body != null && Boolean.TRUE.equals(body.full())), wait);
    }
}
