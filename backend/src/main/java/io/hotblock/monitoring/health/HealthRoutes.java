package io.hotblock.monitoring.health;

import io.hotblock.caching.cache.SsdWarningSource;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.storage.disk.Disk;
import io.hotblock.storage.disk.Disks;
import io.hotblock.storage.disk.Media;
import io.hotblock.web.etag.Conditions;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.UUID;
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
@Tag(name = "Disk health")
class HealthRoutes {
    private final Disks disks;
    private final DiskHealth health;
    private final SmartReadings readings;
    private final SsdRatings ratings;
    private final SsdWarnings warnings;
    private final LocateLights lights;
    private final Jobs jobs;

    record LocateLight(@NotNull Boolean on) {}

    HealthRoutes(
            Disks disks,
            DiskHealth health,
            SmartReadings readings,
            SsdRatings ratings,
            SsdWarnings warnings,
            LocateLights lights,
            Jobs jobs) {
        this.disks = disks;
        this.health = health;
        this.readings = readings;
        this.ratings = ratings;
        this.warnings = warnings;
        this.lights = lights;
        this.jobs = jobs;
    }

    @GetMapping("/disk-health")
    @Operation(summary = "List the health of every disk, as last read")
    List<HealthView> listDiskHealth() {
        return health.all();
    }

    @GetMapping("/disks/{id}/health")
    @Operation(summary = "Show a disk's health, as last read")
    HealthView getDiskHealth(@PathVariable UUID id) {
        return health.of(disks.require(id));
    }

    @PostMapping("/disks/{id}/health/readings")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Read SMART now, waking the drive if it sleeps")
    ResponseEntity<Job> readSmart(@PathVariable UUID id, @RequestParam(defaultValue = "false") boolean wait) {
        Disk disk = disks.require(id);
        Job job = jobs.submitAside("read-smart", disk.path(), context -> {
            readings.readNow(disk);
            return health.of(disk);
        });
        return jobs.accepted(job, wait);
    }

    @PutMapping("/disks/{id}/rating")
    @Operation(summary = "State an SSD's endurance")
    HealthView stateSsdRating(@PathVariable UUID id, @RequestBody SsdRating rating, Conditions conditions) {
        Disk disk = disks.require(id);
        ratings.ifUnchanged(id, conditions, () -> ratings.state(disk, rating));
        return getDiskHealth(id);
    }

    @DeleteMapping("/disks/{id}/rating")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Withdraw an SSD's stated endurance")
    void withdrawSsdRating(@PathVariable UUID id, Conditions conditions) {
        ratings.ifUnchanged(disks.require(id).id(), conditions, () -> ratings.withdraw(id));
    }

    @GetMapping("/ssd-warnings")
    @Operation(summary = "List what speaks against these SSDs as a cache, or against any SSD")
    List<SsdWarningSource.Warning> listSsdWarnings(
            @RequestParam(required = false) @Size(max = 64) List<@NotNull UUID> disks,
            @RequestParam(defaultValue = "false") boolean mirror) {
        if (disks != null) {
            return warnings.warnings(this.disks.named("disks", disks), mirror);
        }
        return warnings.warnings(
                this.disks.all().stream()
                        .filter(disk -> disk.media() == Media.SSD)
                        .toList(),
                false);
    }

    @GetMapping("/disks/{id}/locate-light")
    @Operation(summary = "Show whether the light of a disk's bay is on")
    LocateLight getLocateLight(@PathVariable UUID id) {
        return new LocateLight(lights.isOn(disks.require(id)));
    }

    @PutMapping("/disks/{id}/locate-light")
    @Operation(summary = "Switch the light of a disk's bay")
    LocateLight setLocateLight(@PathVariable UUID id, @Valid @RequestBody LocateLight light) {
        return new LocateLight(lights.set(disks.require(id), light.on()));
    }
}
