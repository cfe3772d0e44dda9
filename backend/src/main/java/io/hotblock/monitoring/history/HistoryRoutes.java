package io.hotblock.monitoring.history;

import io.hotblock.platform.problem.Refusal;
import io.hotblock.storage.virtualdisk.VirtualDisk;
import io.hotblock.storage.virtualdisk.VirtualDisks;
import io.hotblock.web.paging.NamePage;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.time.Clock;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/v1")
@Tag(name = "History")
class HistoryRoutes {
    private final HistoryRecorder recorder;
    private final VirtualDisks virtualDisks;
    private final Clock clock;

    @Schema(name = "History")
    record HistoryView(long stepSeconds, Instant from, Instant to, List<Point> points) {}

    record Activity(String virtualDisk, Point point) {}

    HistoryRoutes(HistoryRecorder recorder, VirtualDisks virtualDisks, Clock clock) {
        this.recorder = recorder;
        this.virtualDisks = virtualDisks;
        this.clock = clock;
    }

    @GetMapping("/history")
    @Operation(summary = "Chart all virtual disks together")
    HistoryView getHistory(
            @RequestParam(defaultValue = "hour") @Schema(allowableValues = {"live", "hour", "day", "week"})
                    String span) {
        return view(HistoryRecorder.APPLIANCE, span);
    }

    @GetMapping("/virtual-disks/{name}/history")
    @Operation(summary = "Chart a virtual disk")
    HistoryView getVirtualDiskHistory(
            @PathVariable String name,
            @RequestParam(defaultValue = "hour") @Schema(allowableValues = {"live", "hour", "day", "week"})
                    String span) {
        return view(virtualDisks.require(name).id(), span);
    }

    @GetMapping("/activity")
    @Operation(summary = "Show the last two seconds of each open virtual disk")
    ResponseEntity<List<Activity>> listActivity(
            @Parameter(description = NamePage.SEARCH) @RequestParam(required = false) @Size(max = 200) @Nullable
                    String search,
            @Parameter(description = NamePage.LIMIT) @RequestParam(required = false) @Min(1) @Max(1000) @Nullable
                    Integer limit,
            @Parameter(description = NamePage.AFTER) @RequestParam(required = false) @Size(max = 63) @Nullable
                    String after) {
        List<VirtualDisk> open = virtualDisks.all().stream()
                .filter(disk -> virtualDisks.isOpen(disk.id()))
                .toList();
        return new NamePage(search, limit, after).of("/activity", open, VirtualDisk::name, this::activityOf);
    }

    private List<Activity> activityOf(List<VirtualDisk> listed) {
        return listed.stream()
                .flatMap(
                        disk -> recorder
                                .history(disk.id())
                                .map(History::latest)
                                .map(point -> new Activity(disk.name(), point))
                                .stream())
                .toList();
    }

    private HistoryView view(UUID id, String spanName) {
        Span span = Arrays.stream(Span.values())
                .filter(each -> each.name().equalsIgnoreCase(spanName))
                .findAny()
                .orElseThrow(() -> Refusal.invalid("span", "\"span\" must be live, hour, day or week."));
        Instant now = clock.instant();
        List<Point> points =
                recorder.history(id).map(history -> history.points(span, now)).orElse(List.of());
        return new HistoryView(span.stepMillis / 1000, now.minusMillis(span.steps * span.stepMillis), now, points);
    }
}
