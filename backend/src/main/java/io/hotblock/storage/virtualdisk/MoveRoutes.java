package io.hotblock.storage.virtualdisk;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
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
@RequestMapping("/api/v1")
@Tag(name = "Virtual disks")
class MoveRoutes {

    private final MoveService service;
    private final Jobs jobs;

    record NewMove(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String pool,

            @Nullable Boolean thin) {}

    MoveRoutes(MoveService service, Jobs jobs) {
        this.service = service;
        this.jobs = jobs;
    }

    @PostMapping("/virtual-disks/{name}/moves")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Move a virtual disk into a pool; its hosts stay connected, and its cache warm")
    ResponseEntity<Job> moveVirtualDisk(
            @PathVariable String name,
            @Valid @RequestBody NewMove request,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.request(name, request.pool(), request.thin(), conditions), wait);
    }

    @DeleteMapping("/pools/{name}/move-remains/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Discard what a move has left in a pool; it may be the only copy of that virtual disk")
    void discardMoveRemains(@PathVariable String name, @PathVariable UUID id) {
        service.discardRemains(name, id);
    }
}
