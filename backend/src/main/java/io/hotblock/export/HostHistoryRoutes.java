package io.hotblock.export;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Exports")
class HostHistoryRoutes {
    private static final String PATH = "/api/v1/host-sessions";

    private final HostHistory history;

    HostHistoryRoutes(HostHistory history) {
        this.history = history;
    }

    @GetMapping(PATH)
    @Operation(summary = "List hosts' connects, disconnects and refused logins, newest first; a Link header leads on")
    ResponseEntity<List<HostEvent>> listHostEvents(
            @RequestParam(defaultValue = "100") @Min(1) @Max(1000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(required = false) @Nullable Long before) {
        List<HostEvent> events = history.before(before == null ? Long.MAX_VALUE : before);
        if (events.size() <= limit) {
            return ResponseEntity.ok(events);
        }
        long last = events.get(limit - 1).id();
        return ResponseEntity.ok()
                .header(HttpHeaders.LINK, "<" + PATH + "?limit=" + limit + "&before=" + last + ">; rel=\"next\"")
                .body(events.subList(0, limit));
    }
}
