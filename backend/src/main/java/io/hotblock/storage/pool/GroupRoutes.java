package io.hotblock.storage.pool;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/pools/{name}/groups")
@Tag(name = "Pools")
class GroupRoutes {

    private final PoolService service;
    private final GroupAdditions additions;
    private final GroupRemovals removals;
    private final Jobs jobs;

    GroupRoutes(PoolService service, GroupAdditions additions, GroupRemovals removals, Jobs jobs) {
        this.service = service;
        this.additions = additions;
        this.removals = removals;
        this.jobs = jobs;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Add a RAID group to a pool")
    ResponseEntity<Job> addPoolGroup(
            @PathVariable String name,
            @Valid @RequestBody GroupAdditions.NewGroup request,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.ifUnchanged(name, conditions, () -> additions.request(name, request)), wait);
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Remove a RAID group from a pool; its data moves to the others, and its disks become free")
    ResponseEntity<Job> removePoolGroup(
            @PathVariable String name,
            @PathVariable int id,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.ifUnchanged(name, conditions, () -> removals.request(name, id)), wait);
    }
}
