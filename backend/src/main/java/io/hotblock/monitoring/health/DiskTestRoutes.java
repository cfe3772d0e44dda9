package io.hotblock.monitoring.health;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disks;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.DecimalMax;
import jakarta.validation.constraints.DecimalMin;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/disks/{id}")
@Tag(name = "Disk health")
class DiskTestRoutes {
    /** Where SNIA's specification gives up on a steady state. */
    private static final int USUAL_MAX_ROUNDS = 25;

    private final Disks disks;
    private final SurfaceScans scans;
    private final Qualifications qualifications;
    private final Jobs jobs;

    record DiskTests(
            @Nullable SurfaceScan surfaceScan, @Nullable Qualification qualification) {}

    record NewSurfaceScan(@Nullable Boolean quick) {}

    /** {@code confirm} is the disk's path. */
    record NewQualification(
            @NotBlank @Size(max = 4096) String confirm,
            @Nullable Boolean wipe,
            @DecimalMin("0.01") @DecimalMax("600") @Nullable Double roundSeconds,
            @Min(SteadyState.WINDOW) @Max(360) @Nullable Integer maxRounds) {}

    DiskTestRoutes(Disks disks, SurfaceScans scans, Qualifications qualifications, Jobs jobs) {
        this.disks = disks;
        this.scans = scans;
        this.qualifications = qualifications;
        this.jobs = jobs;
    }

    @GetMapping("/tests")
    @Operation(summary = "Show a disk's running or last surface scan and qualification")
    DiskTests getDiskTests(@PathVariable UUID id) {
        disks.require(id);
        return new DiskTests(scans.of(id).orElse(null), qualifications.of(id).orElse(null));
    }

    @PostMapping("/surface-scans")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Read a disk from end to end, or samples of it; writes nothing")
    ResponseEntity<Job> scanSurface(
            @PathVariable UUID id,
            @RequestBody(required = false) @Nullable NewSurfaceScan request,
            @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(scans.start(id, request != null && Boolean.TRUE.equals(request.quick())), wait);
    }

    @PostMapping("/qualifications")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Measure an unused disk as a cache, destroying all data on it")
    ResponseEntity<Job> qualifyDisk(
            @PathVariable UUID id,
            @Valid @RequestBody NewQualification request,
            @RequestParam(defaultValue = "false") boolean wait) {
        var plan = new QualificationRun.Plan(
                Objects.requireNonNullElse(request.roundSeconds(), (double) Verdict.FULL_ROUND_SECONDS),
                Objects.requireNonNullElse(request.maxRounds(), USUAL_MAX_ROUNDS));
        return jobs.accepted(
                qualifications.start(id, request.confirm(), Boolean.TRUE.equals(request.wipe()), plan), wait);
    }
}
