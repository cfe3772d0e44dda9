package io.hotblock.appliance.replica;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.snapshot.Retention;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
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
@Tag(name = "Replication")
class ReplicaRoutes {
    private final VirtualDisks virtualDisks;
    private final Replicas replicas;
    private final ReplicaViews views;
    private final Promotions promotions;
    private final Jobs jobs;

    record ReplicaChange(@NotNull @Valid Retention keep) {}

    ReplicaRoutes(VirtualDisks virtualDisks, Replicas replicas, ReplicaViews views, Promotions promotions, Jobs jobs) {
        this.virtualDisks = virtualDisks;
        this.replicas = replicas;
        this.views = views;
        this.promotions = promotions;
        this.jobs = jobs;
    }

    @GetMapping("/replicas")
    @Operation(summary = "List the replicas that other appliances keep here")
    List<ReplicaView> listReplicas() {
        return views.all();
    }

    @GetMapping("/virtual-disks/{name}/replica")
    @Operation(summary = "Show a replica's source and lag")
    ReplicaView getReplica(@PathVariable String name) {
        return views.of(virtualDisks.require(name)).orElseThrow(() -> Refusal.notFound("replica", name));
    }

    @PatchMapping("/virtual-disks/{name}/replica")
    @Operation(summary = "Change what a replica keeps; a replication token can only raise that")
    ReplicaView changeReplica(@PathVariable String name, @Valid @RequestBody ReplicaChange body) {
        return replicas.change(virtualDisks.require(name).id(), disk -> {
            replicas.save(disk, replicas.require(disk).keeping(body.keep().checked("keep")));
            return getReplica(disk.name());
        });
    }

    @PostMapping("/virtual-disks/{name}/promotion")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Promote a replica; it becomes writable, as of its newest snapshot")
    ResponseEntity<Job> promoteReplica(@PathVariable String name, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(promotions.promote(virtualDisks.require(name)), wait);
    }

    @PostMapping("/virtual-disks/{name}/demotion")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Demote a virtual disk to a replica; a snapshot keeps its present state")
    ResponseEntity<Job> demoteVirtualDisk(
            @PathVariable String name, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(promotions.demote(virtualDisks.require(name)), wait);
    }
}
