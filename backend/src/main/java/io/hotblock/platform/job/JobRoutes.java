package io.hotblock.platform.job;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/jobs")
@Tag(name = "Jobs")
class JobRoutes {
    private final Jobs jobs;
    private final JobHistory history;

    JobRoutes(Jobs jobs, JobHistory history) {
        this.jobs = jobs;
        this.history = history;
    }

    @GetMapping
    @Operation(summary = "List jobs, newest first; the Link header leads to the next page")
    ResponseEntity<List<Job>> listJobs(
            @RequestParam(defaultValue = "100") @Min(1) @Max(1000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(required = false) @Nullable Long before) {
        var entries = history.newestBefore(before == null ? Long.MAX_VALUE : before, limit + 1);
        var reply = ResponseEntity.ok();
        if (entries.size() > limit) {
            var last = entries.get(limit - 1).sequence();
            reply.header(HttpHeaders.LINK, "</api/v1/jobs?limit=" + limit + "&before=" + last + ">; rel=\"next\"");
        }
        return reply.body(entries.stream()
                .limit(limit)
                .map(entry -> jobs.withProgress(entry.job()))
                .toList());
    }

    @GetMapping("/{id}")
    @Operation(summary = "Show a job; with wait, once it has ended")
    Job getJob(@PathVariable UUID id, @RequestParam(defaultValue = "false") boolean wait) {
        return wait ? jobs.await(id) : jobs.require(id);
    }

    @PostMapping("/{id}/cancellation")
    @Operation(summary = "Cancel a queued job, or ask a running one to give up")
    Job cancelJob(@PathVariable UUID id) {
        return jobs.cancel(id);
    }
}
