package io.hotblock.caching.advisor;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "SSD caches")
class AdviceRoutes {
    private final Advisor advisor;

    AdviceRoutes(Advisor advisor) {
        this.advisor = advisor;
    }

    @GetMapping("/api/v1/virtual-disks/{name}/advice")
    @Operation(summary = "Predict what caches of each type and size would do for a virtual disk's workload")
    Advice getAdvice(@PathVariable String name) {
        return advisor.advise(name);
    }
}
