package io.hotblock.storage.imports;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Size;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/imports")
@Tag(name = "Imports")
class ImportRoutes {
    private final LabelScan scan;
    private final ImportService importService;
    private final Jobs jobs;
    private final SharedCacheImporter sharedCaches;

    record ImportRequest(
            @Nullable UUID pool,
            @Nullable UUID adopted,
            @Nullable UUID sharedCache,
            @Nullable @Size(max = 4096) String path,
            @Nullable Boolean exclusive,
            @Nullable Boolean confirm,
            @Nullable Boolean acceptChangedDisk) {}

    ImportRoutes(LabelScan scan, ImportService importService, Jobs jobs, SharedCacheImporter sharedCaches) {
        this.scan = scan;
        this.importService = importService;
        this.jobs = jobs;
        this.sharedCaches = sharedCaches;
    }

    @GetMapping
    @Operation(
            summary =
                    "List the pools, adopted disks and shared caches that labels hold and this appliance does not know")
    Imports listImports() {
        return Imports.of(scan.take());
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Import a pool, an adopted disk or a shared cache, with any dirty data")
    ResponseEntity<Job> startImport(
            @Valid @RequestBody ImportRequest request, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(submit(request), wait);
    }

    private Job submit(ImportRequest request) {
        if (Stream.of(request.pool(), request.adopted(), request.sharedCache())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw Refusal.invalid("pool", "Give one of \"pool\", \"sharedCache\", and \"adopted\" with \"path\".");
        }
        if (request.sharedCache() != null) {
            if (request.path() != null) {
                throw Refusal.invalid("path", "A shared cache's SSDs are found by their labels.");
            }
            return sharedCaches.start(request.sharedCache());
        }
        boolean exclusive = Boolean.TRUE.equals(request.exclusive());
        if (request.pool() != null) {
            if (request.path() != null) {
                throw Refusal.invalid("path", "A pool's disks are found by their labels.");
            }
            if (exclusive) {
                throw Refusal.invalid("exclusive", "Only an adopted disk is declared exclusive.");
            }
            return importService.importPool(request.pool(), Boolean.TRUE.equals(request.confirm()));
        }
        if (request.path() == null || request.path().isBlank()) {
            throw Refusal.invalid("path", "An adopted disk has no label to be found by. Give its path.");
        }
        return importService.importAdopted(
                request.adopted(),
                request.path().strip(),
                exclusive,
                Boolean.TRUE.equals(request.confirm()),
                Boolean.TRUE.equals(request.acceptChangedDisk()));
    }
}
