package io.hotblock.appliance;

import io.hotblock.caching.cache.CacheBudget;
import io.hotblock.caching.cache.CacheBudget.CacheUsage;
import io.hotblock.caching.license.Licenses;
import io.hotblock.engine.LoopPlacement;
import io.hotblock.platform.settings.ServeSettings;
import io.hotblock.platform.settings.Version;
import io.hotblock.storage.virtualdisk.LoopViews;
import io.hotblock.storage.virtualdisk.LoopViews.LoopView;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "System")
class SystemRoutes {
    private final Licenses licenses;
    private final CacheBudget budget;
    private final LoopViews loops;
    private final LoopPlacement placement;
    private final ServeSettings settings;
    private final Instant started;

    record SystemInfo(
            String version,
            String serial,
            Instant started,
            String ioPath,
            int engineLoops,
            List<LoopView> loops,
            @Nullable String diskDir,
            CacheUsage cache) {}

    SystemRoutes(
            Licenses licenses,
            CacheBudget budget,
            LoopViews loops,
            LoopPlacement placement,
            ServeSettings settings,
            Clock clock) {
        this.licenses = licenses;
        this.budget = budget;
        this.loops = loops;
        this.placement = placement;
        this.settings = settings;
        this.started = clock.instant();
    }

    @GetMapping("/api/v1/system")
    @Operation(summary = "Describe the appliance and what its caches take")
    SystemInfo getSystem() {
        List<LoopView> all = loops.all();
        return new SystemInfo(
                Version.current(),
                licenses.status().serial(),
                started,
                placement.state().ioPath(),
                all.size(),
                all,
                settings.diskDir() == null ? null : settings.diskDir().toString(),
                budget.usage());
    }
}
