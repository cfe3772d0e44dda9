package io.hotblock.storage.pool;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.hotblock.engine.EngineState;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.NameRules;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.web.api.Removable;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Optional;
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
import tools.jackson.databind.annotation.JsonDeserialize;

@RestController
@RequestMapping("/api/v1/pools")
@Tag(name = "Pools")
class PoolRoutes {
    static final int MAX_DISKS = 64;
    static final int MAX_SCRUB_DAYS = 3650;

    private final Pools pools;
    private final PoolService service;
    private final PoolViews views;
    private final Replacements replacements;
    private final Scrubs scrubs;
    private final DiskDistrust distrust;
    private final Jobs jobs;
    private final LoopPlacement placement;

    record NewPool(
            @NotNull @Pattern(regexp = NameRules.PATTERN, message = NameRules.MESSAGE)
            String name,

            @NotNull String raid,
            @NotEmpty @Size(max = MAX_DISKS) List<@NotNull UUID> disks,
            @Nullable @Size(max = MAX_DISKS) List<@NotNull UUID> spares,
            @Nullable @Min(0) @Max(MAX_SCRUB_DAYS) Integer scrubEveryDays,
            @Nullable Boolean wipe) {}

    @SuppressWarnings("NullableOptional") // A field that is left out differs from one that is null.
    record PoolChange(
            @Nullable @Size(max = MAX_DISKS) List<@NotNull UUID> spares,
            @Nullable @Min(0) @Max(MAX_SCRUB_DAYS) Integer scrubEveryDays,

            @JsonDeserialize(using = Removable.class) @Nullable
            Optional<@Valid CacheRequest> defaultCache,

            @Nullable Boolean wipe) {}

    record Replacement(
            @NotNull UUID old,
            @JsonProperty("new") UUID replacement,
            @Nullable Boolean wipe) {}

    @Schema(name = "PoolVerdict")
    record Verdict(@NotNull UUID distrust) {}

    PoolRoutes(
            Pools pools,
            PoolService service,
            PoolViews views,
            Replacements replacements,
            Scrubs scrubs,
            DiskDistrust distrust,
            Jobs jobs,
            LoopPlacement placement) {
        this.pools = pools;
        this.service = service;
        this.views = views;
        this.replacements = replacements;
        this.scrubs = scrubs;
        this.distrust = distrust;
        this.jobs = jobs;
        this.placement = placement;
    }

    @GetMapping
    @Operation(summary = "List the pools")
    List<PoolView> listPools() {
        EngineState engineState = placement.state();
        return pools.all().stream().map(pool -> views.of(pool, engineState)).toList();
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(summary = "Make a pool of disks")
    PoolView createPool(@Valid @RequestBody NewPool request) {
        var settings = new PoolService.Settings(
                request.spares(), request.scrubEveryDays(), Boolean.TRUE.equals(request.wipe()));
        return view(service.create(request.name(), request.raid(), request.disks(), settings));
    }

    @GetMapping("/{name}")
    @Operation(summary = "Show a pool")
    PoolView getPool(@PathVariable String name) {
        return view(pools.require(name));
    }

    @PatchMapping("/{name}")
    @Operation(summary = "Set a pool's hot spares, its default cache, or how often it is scrubbed")
    PoolView changePool(@PathVariable String name, @Valid @RequestBody PoolChange request, Conditions conditions) {
        var settings = new PoolService.Settings(
                request.spares(), request.scrubEveryDays(), Boolean.TRUE.equals(request.wipe()));
        return view(service.ifUnchanged(
                name,
                conditions,
                () -> request.defaultCache() == null
                        ? service.change(name, settings)
                        : service.change(name, settings, request.defaultCache().orElse(null))));
    }

    @PostMapping("/{name}/replacements")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Replace a disk of a pool; the job ends when the new one has its data")
    ResponseEntity<Job> replacePoolDisk(
            @PathVariable String name,
            @Valid @RequestBody Replacement request,
            @RequestParam(defaultValue = "false") boolean wait) {
        // Bean validation would blame the field by its Java name.
        if (request.replacement() == null) {
            throw Refusal.invalid("new", "\"new\" is required.");
        }
        boolean wipe = Boolean.TRUE.equals(request.wipe());
        return jobs.accepted(replacements.request(name, request.old(), request.replacement(), wipe), wait);
    }

    @PostMapping("/{name}/scrubs")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Read all of a pool, and repair what the other disks prove")
    ResponseEntity<Job> scrubPool(@PathVariable String name, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(scrubs.request(name), wait);
    }

    @PostMapping("/{name}/verdicts")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Settle a pool's undecided data against one disk")
    ResponseEntity<Job> distrustPoolDisk(
            @PathVariable String name,
            @Valid @RequestBody Verdict request,
            @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(distrust.distrust(name, request.distrust()), wait);
    }

    @PostMapping("/{name}/accept-older-copies")
    @Operation(summary = "Open a pool from older copies of its disks, giving up later writes")
    PoolView acceptOlderPoolCopies(@PathVariable String name) {
        return view(service.acceptOlderCopies(name));
    }

    @DeleteMapping("/{name}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a pool that has no virtual disks")
    void deletePool(@PathVariable String name, Conditions conditions) {
        service.ifUnchanged(name, conditions, () -> {
            service.delete(name);
            return null;
        });
    }

    private PoolView view(Pool pool) {
        return views.of(pool, placement.state());
    }
}
