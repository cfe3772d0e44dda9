package io.hotblock.monitoring.alert;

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
@Tag(name = "Alerts")
class AlertRoutes {
    private final Alerts alerts;

    AlertRoutes(Alerts alerts) {
        this.alerts = alerts;
    }

    @GetMapping("/api/v1/alerts")
    @Operation(summary = "List active alerts, newest first; the Link header leads to the next page")
    ResponseEntity<List<Alert>> listAlerts(
            @Parameter(description = "Lists cleared ones too.") @RequestParam(defaultValue = "false") boolean history,
            @RequestParam(defaultValue = "100") @Min(1) @Max(1000) int limit,
            @Parameter(description = "From a Link header.") @RequestParam(required = false) @Nullable Long before) {
        List<Alert> rest = (history ? alerts.all() : alerts.active())
                .stream().filter(alert -> before == null || alert.id() < before).toList();
        var reply = ResponseEntity.ok();
        if (rest.size() > limit) {
            reply.header(
                    HttpHeaders.LINK,
                    "</api/v1/alerts?history=%b&limit=%d&before=%d>; rel=\"next\""
                            .formatted(history, limit, rest.get(limit - 1).id()));
        }
        return reply.body(rest.stream().limit(limit).toList());
    }
}
