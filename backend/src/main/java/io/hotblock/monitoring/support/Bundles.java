package io.hotblock.monitoring.support;

import io.hotblock.monitoring.support.collect.ServiceCollectors;
import io.hotblock.platform.job.Job;
import io.hotblock.platform.job.Jobs;
import io.hotblock.platform.problem.Refusal;
import io.hotblock.platform.settings.ServeSettings;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Makes bundles as jobs, one after another. */
@Component
class Bundles {
    private final Jobs jobs;
    private final ServiceCollectors collectors;
    private final BundleStore bundleStore;
    private final ServeSettings settings;
    private final DataSource store;
    private final Clock clock;
    private final List<UUID> unended = new ArrayList<>();

    Bundles(
            Jobs jobs,
            ServiceCollectors collectors,
            BundleStore bundleStore,
            ServeSettings settings,
            DataSource store,
            Clock clock) {
        this.jobs = jobs;
        this.collectors = collectors;
        this.bundleStore = bundleStore;
        this.settings = settings;
        this.store = store;
        this.clock = clock;
    }

    synchronized Job start(boolean masked) {
        unended.removeIf(jobs::hasEnded);
        if (unended.size() >= BundleStore.KEPT) {
            throw new Refusal(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too-many-jobs",
                    "%d support bundles are being made already. Wait for those.".formatted(BundleStore.KEPT));
        }
        Job job = jobs.submitAside("support-bundle", "appliance", context -> {
            Instant now = clock.instant();
            var archive = new Archive(settings.dataDir(), store::getConnection, masked, null);
            return Map.of("id", bundleStore.add(now, masked, archive.make(collectors.all(), now, context)));
        });
        unended.add(job.id());
        return job;
    }
}
