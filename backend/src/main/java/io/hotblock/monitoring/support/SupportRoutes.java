package io.hotblock.monitoring.support;

import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1/support-bundles")
@Tag(name = "Support")
class SupportRoutes {
    private static final String ZIP = "application/zip";

    private final Bundles bundles;
    private final BundleStore store;
    private final Jobs jobs;

    record SupportBundleRequest(
            @Schema(description = "Replaces names, serials and addresses by aliases.") @Nullable
            Boolean mask) {}

    SupportRoutes(Bundles bundles, BundleStore store, Jobs jobs) {
        this.bundles = bundles;
        this.store = store;
        this.jobs = jobs;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(summary = "Make a support bundle; the job's result has its id")
    ResponseEntity<Job> createSupportBundle(
            @RequestBody(required = false) @Nullable SupportBundleRequest request,
            @RequestParam(defaultValue = "false") boolean wait) {
        return jobs.accepted(bundles.start(request != null && Boolean.TRUE.equals(request.mask())), wait);
    }

    @GetMapping
    @Operation(summary = "List the support bundles that are kept, newest first")
    List<SupportBundle> listSupportBundles() {
        return store.all();
    }

    @GetMapping("/{id}")
    @Operation(summary = "Show a support bundle")
    SupportBundle getSupportBundle(@PathVariable UUID id) {
        return store.require(id);
    }

    @GetMapping("/{id}/archive")
    @Operation(summary = "Download a support bundle")
    @ApiResponse(
            responseCode = "200",
            description = "A zip that begins with summary.txt.",
            content = @Content(mediaType = ZIP, schema = @Schema(type = "string", format = "binary")))
    ResponseEntity<Resource> getSupportArchive(@PathVariable UUID id) {
        String name = SupportBundle.fileName(store.require(id).created());
        return ResponseEntity.ok()
                .header(HttpHeaders.CONTENT_TYPE, ZIP)
                .header(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"" + name + "\"")
                .body(store.archive(id));
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Delete a support bundle")
    void deleteSupportBundle(@PathVariable UUID id) throws IOException {
        store.delete(id);
    }
}
