package io.hotblock.system;

import io.hotblock.cache.CacheBudget;
import io.hotblock.cache.CacheBudget.CacheUsage;
import io.hotblock.engine.Engine;
import io.hotblock.engine.Placement;
import io.hotblock.license.Licenses;
import io.hotblock.settings.ServeSettings;
import io.hotblock.settings.Version;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "System")
class SystemRoutes {
    private final Licenses licenses;
    private final CacheBudget budget;
    private final Engine engine;
    private final Placement placement;
    private final ServeSettings settings;
    private final Instant started;

    record SystemInfo(
            String version,
            String serial,
            Instant started,
            String ioPath,
            int engineLoops,
            @Nullable String diskDir,
            CacheUsage cache) {}

    SystemRoutes(
            Licenses licenses,
            CacheBudget budget,
            Engine engine,
            Placement placement,
            ServeSettings settings,
            Clock clock) {
        this.licenses = licenses;
        this.budget = budget;
        this.engine = engine;
        this.placement = placement;
        this.settings = settings;
        this.started = clock.instant();
    }

    @GetMapping("/api/v1/system")
    @Operation(summary = "Describe the appliance and what its caches take")
    SystemInfo getSystem() {
        return new SystemInfo(
                Version.current(),
                licenses.status().serial(),
                started,
                placement.snapshot().ioPath(),
                engine.loops().size(),
                settings.diskDir() == null ? null : settings.diskDir().toString(),
                budget.usage());
    }
}
