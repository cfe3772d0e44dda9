package io.hotblock.access.audit;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Audit")
class AuditRoutes {
    private final AuditLog log;

    AuditRoutes(AuditLog log) {
        this.log = log;
    }

    @GetMapping("/api/v1/audit")
    @Operation(summary = "List who changed what, newest first; the Link header leads to the next page")
    ResponseEntity<List<AuditEntry>> listAudit(
            @Parameter(description = "Only entries that hold all of these words, in any case. Quotes make a phrase.")
                    @RequestParam(required = false)
                    @Size(max = 200)
                    @Nullable
                    String search,
            @RequestParam(defaultValue = "100") @Min(1) @Max(1000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(required = false) @Nullable Long before) {
        String wanted = search == null ? "" : search.strip();
        List<AuditEntry> entries =
                log.newestBefore(before == null ? Long.MAX_VALUE : before, AuditLog.Search.of(wanted), limit + 1);
        var reply = ResponseEntity.ok();
        if (entries.size() > limit) {
            String filter = wanted.isEmpty() ? "" : "&search=" + URLEncoder.encode(wanted, StandardCharsets.UTF_8);
            reply.header(
                    HttpHeaders.LINK,
                    "</api/v1/audit?limit=%d&before=%d%s>; rel=\"next\""
                            .formatted(limit, entries.get(limit - 1).id(), filter));
        }
        return reply.body(entries.stream().limit(limit).toList());
    }
}
