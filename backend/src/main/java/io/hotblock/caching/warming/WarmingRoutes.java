package io.hotblock.caching.warming;

import io.hotblock.caching.cache.CacheLimit;
import io.hotblock.engine.Format.Extent;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.PositiveOrZero;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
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
@RequestMapping("/api/v1/virtual-disks/{name}/ssd-cache")
@Tag(name = "SSD caches")
class WarmingRoutes {
    private final WarmingService warming;
    private final Jobs jobs;

    record WarmRequest(
            @Nullable @PositiveOrZero Long offsetBytes,
            @Nullable @Positive Long lengthBytes,
            @Nullable @Positive Long bytesPerSecond) {}

    record PinRange(
            @NotNull @PositiveOrZero Long offsetBytes,
            @NotNull @Positive Long lengthBytes) {}

    record PinRequest(
            @NotNull @Size(max = CacheLimit.MAX_PINS, message = "must have at most {max} ranges")
            List<@NotNull @Valid PinRange> ranges,

            @Nullable @Positive Long bytesPerSecond) {}

    WarmingRoutes(WarmingService warming, Jobs jobs) {
        this.warming = warming;
        this.jobs = jobs;
    }

    @PostMapping("/warm")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Load a range, or the whole virtual disk, into its cache")
    ResponseEntity<Job> warmCache(
            @PathVariable String name,
            @Valid @RequestBody(required = false) @Nullable WarmRequest body,
            @RequestParam(defaultValue = "false") boolean wait) {
        WarmRequest request = Objects.requireNonNullElse(body, new WarmRequest(null, null, null));
        long offsetBytes = Objects.requireNonNullElse(request.offsetBytes(), 0L);
        return jobs.accepted(warming.warm(name, offsetBytes, request.lengthBytes(), request.bytesPerSecond()), wait);
    }

    @GetMapping("/pins")
    @Operation(summary = "List the ranges that stay on the SSDs")
    WarmingService.Pins getPins(@PathVariable String name) {
        return warming.pins(name);
    }

    @PutMapping("/pins")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Replace the pinned ranges, and load them")
    ResponseEntity<Job> setPins(
            @PathVariable String name,
            @Valid @RequestBody PinRequest request,
            @RequestParam(defaultValue = "false") boolean wait,
            Conditions conditions) {
        List<Extent> ranges = request.ranges().stream()
                .map(range -> new Extent(range.offsetBytes(), range.lengthBytes()))
                .toList();
        return jobs.accepted(warming.pin(name, ranges, request.bytesPerSecond(), conditions), wait);
    }
}
