package io.hotblock.imports;

import io.hotblock.job.Job;
import io.hotblock.job.Jobs;
import io.hotblock.problem.Refusal;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Size;
import java.util.UUID;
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
    private final Survey survey;
    private final Importer importer;
    private final Jobs jobs;

    record ImportRequest(
            @Nullable UUID pool,
            @Nullable UUID adopted,
            @Nullable @Size(max = 4096) String path,
            @Nullable Boolean exclusive,
            @Nullable Boolean confirm) {}

    ImportRoutes(Survey survey, Importer importer, Jobs jobs) {
        this.survey = survey;
        this.importer = importer;
        this.jobs = jobs;
    }

    @GetMapping
    @Operation(summary = "List the pools and adopted disks that labels hold and this appliance does not know")
    Imports listImports() {
        return Imports.of(survey.take());
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Import a pool or an adopted disk, with its caches and their dirty data")
    ResponseEntity<Job> startImport(
            @Valid @RequestBody ImportRequest request, @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(submit(request), wait);
    }

    private Job submit(ImportRequest request) {
        if ((request.pool() == null) == (request.adopted() == null)) {
            throw Refusal.invalid("pool", "Give either \"pool\", or \"adopted\" and \"path\".");
        }
        boolean exclusive = Boolean.TRUE.equals(request.exclusive());
        if (request.pool() != null) {
            if (request.path() != null) {
                throw Refusal.invalid("path", "A pool's disks are found by their labels.");
            }
            if (exclusive) {
                throw Refusal.invalid("exclusive", "Only an adopted disk is declared exclusive.");
            }
            return importer.importPool(request.pool());
        }
        if (request.path() == null || request.path().isBlank()) {
            throw Refusal.invalid("path", "An adopted disk has no label to be found by. Give its path.");
        }
        return importer.importAdopted(
                request.adopted(), request.path().strip(), exclusive, Boolean.TRUE.equals(request.confirm()));
    }
}
