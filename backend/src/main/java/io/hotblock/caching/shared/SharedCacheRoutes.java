package io.hotblock.caching.shared;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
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
@RequestMapping("/api/v1/shared-caches")
@Tag(name = "Shared caches")
class SharedCacheRoutes {
    private final SharedCacheService service;
    private final SharedCacheViews views;
    private final Jobs jobs;

    record NewSharedCache(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @NotNull @Size(max = 256) List<@NotNull UUID> disks,
            @Nullable Boolean mirror,
            @Nullable @Positive Long sizeBytes,
            @Nullable Boolean wipe) {}

    SharedCacheRoutes(SharedCacheService service, SharedCacheViews views, Jobs jobs) {
        this.service = service;
        this.views = views;
        this.jobs = jobs;
    }

    @GetMapping
    @Operation(summary = "List the shared caches")
    List<SharedCacheView> listSharedCaches() {
        return views.all();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make a set of SSDs a cache that virtual disks can share")
    SharedCacheView createSharedCache(@Valid @RequestBody NewSharedCache request) {
        service.create(
                request.name(),
                request.disks(),
                Boolean.TRUE.equals(request.mirror()),
                request.sizeBytes(),
                Boolean.TRUE.equals(request.wipe()));
        return views.of(request.name());
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a shared cache")
    SharedCacheView getSharedCache(@PathVariable String name) {
        return views.of(name);
    }

    @PatchMapping("/{name}")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Change a shared cache's SSDs, its size or its mirror")
    ResponseEntity<Job> changeSharedCache(
            @PathVariable String name,
            @Valid @RequestBody SharedCacheChange change,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.change(name, change, conditions), wait);
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a shared cache that no virtual disk uses, and free its SSDs")
    void deleteSharedCache(@PathVariable String name, Conditions conditions) {
        service.delete(name, conditions);
    }

    @DeleteMapping("/{name}/absent-virtual-disks/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Give up the space, and any dirty data, of a virtual disk that is not known here")
    void forgetAbsentVirtualDisk(@PathVariable String name, @PathVariable UUID id) {
        service.forget(name, id);
    }
}
