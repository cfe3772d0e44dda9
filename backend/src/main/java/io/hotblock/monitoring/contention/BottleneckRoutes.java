package io.hotblock.monitoring.contention;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "History")
class BottleneckRoutes {
    private final Bottlenecks bottlenecks;

    BottleneckRoutes(Bottlenecks bottlenecks) {
        this.bottlenecks = bottlenecks;
    }

    @GetMapping("/api/v1/bottlenecks")
    @Operation(summary = "Show what virtual disks are waiting for, and who is crowding whom")
    List<Bottleneck> listBottlenecks() {
        return bottlenecks.all();
    }
}
