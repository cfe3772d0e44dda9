package io.hotblock.caching.cache;

import io.hotblock.caching.cache.IoTypes.IoType;
import io.hotblock.caching.warming.WarmUp;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.virtualdisk.CacheRequest;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.DecimalMax;
import jakarta.validation.constraints.DecimalMin;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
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
@Tag(name = "SSD caches")
class CacheRoutes {
    private static final String CACHE = "/virtual-disks/{name}/ssd-cache";

    private final CacheService service;
    private final CacheViews views;
    private final CachePreviews previews;
    private final IoTypes ioTypes;
    private final DataLosses losses;
    private final Jobs jobs;

    record LossAcceptance(@NotNull @Size(max = 256) String confirm) {}

    CacheRoutes(
            CacheService service,
            CacheViews views,
            CachePreviews previews,
            IoTypes ioTypes,
            DataLosses losses,
            Jobs jobs) {
        this.service = service;
        this.views = views;
        this.previews = previews;
        this.ioTypes = ioTypes;
        this.losses = losses;
        this.jobs = jobs;
    }

    @GetMapping(CACHE)
    @Operation(summary = "Show a virtual disk's cache")
    CacheView getCache(@PathVariable String name) {
        return views.of(name);
    }

    @PutMapping(CACHE)
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Enable or replace a cache")
    ResponseEntity<Job> setCache(
            @PathVariable String name,
            @Valid @RequestBody CacheRequest request,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.ifUnchanged(name, conditions, () -> service.set(name, request)), wait);
    }

    @PatchMapping(CACHE)
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Change the named settings of a cache")
    ResponseEntity<Job> changeCache(
            @PathVariable String name,
            @Valid @RequestBody CacheRequest change,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(service.ifUnchanged(name, conditions, () -> service.patch(name, change)), wait);
    }

    @DeleteMapping(CACHE)
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Drain and remove a cache, and free its SSDs")
    ResponseEntity<Job> removeCache(
            @PathVariable String name, @RequestParam(defaultValue = "false") boolean wait, Conditions conditions) {
        return jobs.accepted(service.ifUnchanged(name, conditions, () -> service.remove(name)), wait);
    }

    @PostMapping(CACHE + "/write-back")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Write all dirty data back now")
    ResponseEntity<Job> writeBack(@PathVariable String name, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(service.writeBack(name), wait);
    }

    @GetMapping(CACHE + "/loss")
    @Operation(summary = "List where dirty data is out of reach")
    ResponseEntity<Loss> getLoss(@PathVariable String name) {
        return losses.show(name);
    }

    @PostMapping(CACHE + "/loss/acceptance")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Give up the dirty data that is out of reach; confirm with the virtual disk's name")
    ResponseEntity<Job> acceptLoss(
            @PathVariable String name,
            @Valid @RequestBody LossAcceptance acceptance,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        return jobs.accepted(losses.accept(name, acceptance.confirm(), conditions), wait);
    }

    @PostMapping(CACHE + "/preview")
    @Operation(summary = "Tell what setting this cache would do, changing nothing")
    CachePreview previewCache(@PathVariable String name, @Valid @RequestBody CacheRequest request) {
        return previews.of(name, request);
    }

    @GetMapping("/io-types")
    @Operation(summary = "List the preset I/O types")
    List<IoType> listIoTypes() {
        return ioTypes.presets();
    }

    @GetMapping("/warm-up-estimate")
    @Operation(summary = "Estimate how long a cache takes to fill")
    WarmUp estimateWarmUp(
            @RequestParam @Positive long cacheBytes,
            @RequestParam @Min(0) @Max(255) int populateOnRead,
            @RequestParam(defaultValue = "0") @Min(0) @Max(255) int populateOnWrite,
            @RequestParam @DecimalMin("1") @DecimalMax("100000000") double diskIops,
            @RequestParam @Positive long subBlockBytes,
            @RequestParam(defaultValue = "0") @Min(0) long requestBytes,
            @RequestParam @Positive int disks) {
        return WarmUp.estimate(
                cacheBytes, populateOnRead, populateOnWrite, diskIops, Math.max(subBlockBytes, requestBytes), disks);
    }
}
